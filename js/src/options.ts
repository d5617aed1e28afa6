// The options of the verbs, and their checks.

import {
  axis,
  type Check,
  type Checked,
  count,
  edge,
  flag,
  integer,
  isList,
  listOf,
  oneOf,
  oneOrMany,
  optionsOf,
  pairOf,
  recordOf,
  refuseTogether,
  shape,
  text,
  word,
} from "./checks.js";
import { type Constant, constants } from "./constants.js";
import { checkDType, type DType, type Scalar } from "./dtypes.js";
import type { ArrayOf, SourceOf } from "./operands.js";
import { OPERATOR_OPTIONS, type OperatorOptions } from "./operators.js";
import { having, type Session } from "./session.js";

/** Which elements count: WGSL about the element `x`, such as `"x > 0.0"`, or bools that broadcast to the source. */
export type Condition = string | SourceOf<"bool">;
/** Segment `n` runs from offset `n` to offset `n + 1` of a source with one axis. */
export type Offsets = ArrayLike<number> | ArrayOf<"u32" | "i32" | "u64" | "i64">;

export interface ReduceOptions extends OperatorOptions {
  /** The axes to reduce. Negative ones count from the end. With none, all are reduced. */
  axis?: number | readonly number[];
  /** Keeps each reduced axis, with a length of 1. */
  keepdims?: boolean;
  segments?: Offsets;
  where?: Condition;
}

export interface LineOptions {
  /** The axis to work along. With none, the source is flattened in row-major order. */
  axis?: number;
  segments?: Offsets;
}

export interface ScanOptions extends OperatorOptions, LineOptions {
  /** Leaves each element out of its own result. */
  exclusive?: boolean;
  /** Starts from the end. */
  reverse?: boolean;
  where?: Condition;
}

export interface SelectOptions {
  /** Selects whole slices along this axis, by one bool for each. With none, the source is flattened. */
  axis?: number;
}

export interface SortOptions extends LineOptions {
  descending?: boolean;
  /** Compares only the bits from the first number up to the second, which takes fewer passes. */
  keyBits?: readonly [number, number];
}

export interface TopkOptions extends LineOptions {
  /** Takes the smallest elements, and not the largest. */
  smallest?: boolean;
  where?: Condition;
}

export type MedianOptions = Pick<ReduceOptions, "axis" | "keepdims" | "segments" | "where" | "skipNaN">;

export interface QuantileOptions extends MedianOptions {
  /** What lies between two ranks, as in NumPy. It is `"linear"` by default. */
  method?: "linear" | "lower" | "higher" | "nearest" | "midpoint";
}

export interface ByRunsOptions extends OperatorOptions {
  where?: Condition;
}

export interface ByKeyOptions extends ByRunsOptions {
  /** The number of results. Keys run from 0 up to it. */
  groups: number;
  /** Leaves out the elements with other keys, which are an error by default. */
  skipInvalidKeys?: boolean;
}

export interface HistogramOptions<Weight extends Scalar = never> {
  /** The number of even bins, which is 10 by default. */
  bins?: number;
  /** The ends of the even bins. With none, they are the data's least and greatest. */
  range?: readonly [number | bigint, number | bigint];
  /** The rising edges of uneven bins, in place of `bins` and `range`. */
  edges?: ArrayLike<number | bigint>;
  /** What each element adds to its bin, in place of 1. */
  weights?: SourceOf<Weight>;
  /** The axes that are counted together. Each place on the others has its own histogram. */
  axis?: number | readonly number[];
  where?: Condition;
}

export interface ExpressionOptions<D extends DType> {
  /** The dtype of the results, which the WGSL knows as `Value`. */
  dtype?: D;
  /** Sources that broadcast together. The WGSL knows an element of each by its name here. */
  inputs?: Record<string, SourceOf>;
  /** A shape for the inputs to broadcast to. */
  shape?: number | readonly number[];
  /** Arrays that the WGSL can read at any index, as `name_load(i)`. An index out of range gives some other element. */
  tables?: Record<string, ArrayOf>;
  constants?: Record<string, Constant>;
  /** WGSL functions, structs and `const`s. */
  functions?: string;
  /** A name for the element's place along each axis. */
  coordinates?: string;
}

/** @internal */
export function conditionIn(session: Session): Check<unknown> {
  return (value, name) => (typeof value === "string" ? value : having(session.source, ["bool"])(value, name));
}

/** @internal */
function checksIn(session: Session) {
  const where = conditionIn(session);
  const segments: Check<unknown> = (value, name) =>
    isList(value) ? listOf(integer)(value, name) : having(session.array, ["u32", "i32", "u64", "i64"])(value, name);
  const groups = { axis: oneOrMany(axis), keepdims: flag, segments, where };
  return {
    reduce: { ...groups, ...OPERATOR_OPTIONS },
    scan: { axis, segments, exclusive: flag, reverse: flag, where, ...OPERATOR_OPTIONS },
    select: { axis },
    nonzero: { axis, where },
    sort: { axis, segments, descending: flag, keyBits: pairOf(word) },
    top: { axis, segments, smallest: flag, where },
    median: { ...groups, skipNaN: flag },
    quantile: { ...groups, skipNaN: flag, method: oneOf(["linear", "lower", "higher", "nearest", "midpoint"]) },
    byKey: { groups: count, skipInvalidKeys: flag, where, ...OPERATOR_OPTIONS },
    byRuns: { where, ...OPERATOR_OPTIONS },
    histogram: {
      bins: count,
      range: pairOf(edge),
      edges: listOf(edge),
      weights: session.source,
      axis: groups.axis,
      where,
    },
    expression: {
      dtype: checkDType,
      inputs: recordOf(session.source),
      shape,
      tables: recordOf(session.array),
      constants,
      functions: text,
      coordinates: text,
    },
  };
}

/** @internal */
type Checks = ReturnType<typeof checksIn>;
const checks = new WeakMap<Session, Checks>();
const RIVALS = [
  ["axis", "segments"],
  ["keepdims", "segments"],
  ["edges", "bins"],
  ["edges", "range"],
] as const;

/** The options of the method `caller`, which has those of a `kind` of verb. @internal */
export function optionsFor<Kind extends keyof Checks>(
  session: Session,
  kind: Kind,
  caller: string,
  given: unknown,
): Checked<Checks[Kind]> {
  const known = checks.get(session) ?? checksIn(session);
  checks.set(session, known);
  const options = optionsOf(caller, given, known[kind] as Record<string, Check<unknown>>);
  for (const [first, second] of RIVALS) refuseTogether(options, first, second);
  return options as Checked<Checks[Kind]>;
}
