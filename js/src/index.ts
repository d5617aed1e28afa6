export { GpuArray, type Input, type SliceOptions } from "./array.js";
export { Call, PairCall, type Place } from "./call.js";
export type { Constant } from "./constants.js";
export type { Data, DType, Item, Scalar, Vector } from "./dtypes.js";
export { ArgumentError, DataError, DeviceError, type ErrorCode, LimitError, ShaderError, WyclError } from "./errors.js";
export { Gpu, type Shape, type TextureOptions, type WrapOptions } from "./gpu.js";
export { type FromOptions, from, type OpenOptions, open } from "./open.js";
export type { ArrayOf, SourceOf } from "./operands.js";
export type { Operator, OperatorName, OperatorOptions, Result, WgslOperator } from "./operators.js";
export type {
  ByKeyOptions,
  ByRunsOptions,
  Condition,
  ExpressionOptions,
  HistogramOptions,
  LineOptions,
  MedianOptions,
  Offsets,
  QuantileOptions,
  ReduceOptions,
  ScanOptions,
  SelectOptions,
  SortOptions,
  TopkOptions,
} from "./options.js";
export { Plan } from "./plan.js";
export { Expression, Source } from "./source.js";
