export { GpuArray, type Input } from "./array.js";
export { Call, MultiCall, type Results } from "./call.js";
export type { Constant } from "./constants.js";
export type { Data, DType, Item, Scalar, Vector } from "./dtypes.js";
export type { Place, Shape, SliceOptions } from "./elements.js";
export { ArgumentError, DataError, DeviceError, type ErrorCode, LimitError, ShaderError, WyclError } from "./errors.js";
export { Gpu, type TextureOptions, type WrapOptions } from "./gpu.js";
export { type FromOptions, from, type OpenOptions, open } from "./open.js";
export type { ArrayOf, SourceOf } from "./operands.js";
export type { Operator, OperatorName, OperatorOptions, Result, Summary, WgslOperator } from "./operators.js";
export type {
  ByKeyOptions,
  ByRunsOptions,
  Condition,
  ExpressionOptions,
  GroupByOptions,
  HistogramOptions,
  JoinOptions,
  LineOptions,
  MedianOptions,
  Offsets,
  QuantileOptions,
  ReduceOptions,
  RepeatOptions,
  SampleOptions,
  ScanOptions,
  ScatterOptions,
  SearchOptions,
  SelectOptions,
  ShiftOptions,
  SortOptions,
  TakeOptions,
  TopkOptions,
  UniqueOptions,
  WindowOptions,
} from "./options.js";
export { Plan } from "./plan.js";
export { type IntegersOptions, Random } from "./random.js";
export { Expression, Source } from "./source.js";
