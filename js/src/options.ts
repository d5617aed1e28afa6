// The options of the verbs, and their checks.

import {
  anything,
  axis,
  type Check,
  type Checked,
  count,
  edge,
  flag,
  integer,
  isList,
  listOf,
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
import type { Node } from "./node.js";
import { type Element, having, type Keys, keysIn, type SourceOf, sourceIn } from "./operands.js";
import { OPERATOR_OPTIONS, type OperatorOptions, type QuantileMethod, quantileMethod } from "./operators.js";
import type { Session } from "./session.js";

type OneCondition = string | SourceOf<"bool">;
/**
 * Which elements count: WGSL about the element `x`, such as `"x > 0.0"`, or bools that broadcast to the source. Of an array
 * of conditions, all must hold.
 */
export type Condition = OneCondition | readonly OneCondition[];
/** Segment `n` runs from offset `n` to offset `n + 1` of a source with one axis. */
export type Offsets = ArrayLike<number> | SourceOf<"u32" | "i32" | "u64" | "i64">;
/** For keys of several parts, it may be an array that says so of each part. */
type Descending = boolean | readonly boolean[];

/** What WGSL can use besides its element. */
export interface WgslOptions {
  /** Sources that broadcast together. The WGSL knows an element of each by its name here. */
  inputs?: Record<string, SourceOf>;
  /** Sources that the WGSL can read at any index, as `name_load(i)`. An index out of range gives zero. */
  tables?: Record<string, SourceOf>;
  constants?: Record<string, Constant>;
  /** WGSL functions, structs and `const`s. They can see the constants. */
  functions?: string;
}

export interface WhereOptions extends WgslOptions {
  where?: Condition;
}

export interface LineOptions extends WhereOptions {
  /** The axes whose elements are taken together. Negative ones count from the end. With none, all are, in row-major order. */
  axis?: number | readonly number[];
  segments?: Offsets;
  /** Leaves out the elements that are NaN. */
  skipNaN?: boolean;
}

export interface MedianOptions extends LineOptions {
  /** Keeps each of those axes, with a length of 1. */
  keepdims?: boolean;
}

export interface ReduceOptions extends OperatorOptions, MedianOptions {}

export interface ScanOptions extends OperatorOptions, LineOptions {
  /** Leaves each element out of its own result. */
  exclusive?: boolean;
  /** Gives the exclusive results and then the total, as for the offsets of some counts. */
  withTotal?: boolean;
  /** Starts from the end. */
  reverse?: boolean;
  /** Starts afresh at each run of equal neighbours among these keys. */
  runs?: Keys;
}

export interface SelectOptions extends WgslOptions {
  /** Selects whole slices along this axis, by one bool for each. With none, the source is flattened. */
  axis?: number;
}

export interface SortOptions extends LineOptions {
  descending?: Descending;
  /** Compares only the bits from the first number up to the second, which takes fewer passes. */
  keyBits?: readonly [number, number];
}

export interface UniqueOptions extends WhereOptions {
  /** Finds the different slices along this axis, such as rows. */
  axis?: number;
  descending?: Descending;
  skipNaN?: boolean;
}

export interface TopkOptions extends MedianOptions {
  /** Takes the smallest elements, and not the largest. */
  smallest?: boolean;
}

export interface QuantileOptions extends MedianOptions {
  /** It is `"linear"` by default. */
  method?: QuantileMethod;
}

export interface ByRunsOptions extends OperatorOptions, WhereOptions {}

export interface ByKeyOptions extends ByRunsOptions {
  /** The number of results. Keys run from 0 up to it. */
  groups: number;
  /** Leaves out the elements with other keys, which are an error by default. */
  skipInvalidKeys?: boolean;
  /** Starts each result from its own element of this source, as `init` does from one value. */
  onto?: SourceOf;
}

export interface GroupByOptions extends ByRunsOptions {
  descending?: Descending;
}

/** Each option but `axis` may have one number for all axes of the window. */
export interface WindowOptions extends ByRunsOptions {
  /** An axis for each of the window's lengths. */
  axis?: number | readonly number[];
  /** How far the window moves, which is 1 by default. */
  step?: number | readonly number[];
  /** Places at both ends that hold nothing, so that a window there has fewer elements. */
  padding?: number | readonly number[];
  paddingBefore?: number | readonly number[];
  paddingAfter?: number | readonly number[];
}

export interface HistogramOptions<Weight extends Scalar = never> extends MedianOptions {
  /** The number of even bins, which is 10 by default. */
  bins?: number;
  /** The ends of the even bins. With none, they are the data's least and greatest. */
  range?: readonly [number | bigint | Date, number | bigint | Date];
  /** The rising edges of uneven bins, in place of `bins` and `range`. */
  edges?: ArrayLike<number | bigint | Date>;
  /** What each element adds to its bin, in place of 1. */
  weights?: SourceOf<Weight>;
}

/** A condition knows each index as `x`. */
interface IndexOptions extends WhereOptions {
  axis?: number;
  /** Lets a negative index count from the end. */
  fromEnd?: boolean;
}

export interface TakeOptions extends IndexOptions {
  /** What an index out of range gives, which is then no error. */
  fill?: Element;
}

export interface ScatterOptions extends IndexOptions {
  /** Leaves out each value whose index is out of range. */
  skipInvalidIndices?: boolean;
  /** Promises that no two indices name the same element, which saves a pass. */
  assumeDistinct?: boolean;
}

export interface ShiftOptions {
  /** It is 0 by default. */
  axis?: number;
  /** What the places that the elements leave get, which is zero by default. */
  fill?: Element;
}

/** A condition knows each needle as `x`. */
export interface SearchOptions extends WhereOptions {
  /** Puts a needle after the keys that equal it. */
  right?: boolean;
  descending?: Descending;
  /** Checks the order of the keys, in a pass of its own. */
  checkSorted?: boolean;
}

/** A condition knows each count as `x`. */
export interface RepeatOptions extends WhereOptions {
  /** The most copies that there may be. It is required, unless the counts are in JavaScript. */
  capacity?: number;
  /** Repeats whole slices along this axis. */
  axis?: number;
}

export interface JoinOptions extends WhereOptions {
  /** The most pairs that there may be. */
  capacity: number;
  /** Gives a pair to each left key with no match too. Its right index is `0xffffffff`. */
  left?: boolean;
  /** As `where`, for the right keys. */
  rightWhere?: Condition;
}

export interface SampleOptions extends WhereOptions {
  /** It is the last by default. */
  axis?: number;
  /** How many indices are drawn from each row, each by itself. It is 1 by default. */
  draws?: number;
}

export interface ExpressionOptions<D extends DType> extends WgslOptions {
  /** The dtype of the results, which the WGSL knows as `Value`. */
  dtype?: D;
  /** A shape for the inputs to broadcast to. */
  shape?: number | readonly number[];
  /** A name for the element's place along each axis. */
  coordinates?: string;
}

/** @internal */
export function conditionsIn(session: Session): Check<(string | Node)[]> {
  const bools = having(sourceIn(session), ["bool"]);
  return oneOrMany((value, name) => (typeof value === "string" ? value : bools(value, name)));
}

/** @internal */
function checksIn(session: Session) {
  const [source, where, counts] = [sourceIn(session), conditionsIn(session), oneOrMany(count)];
  const segments: Check<unknown> = (value, name) =>
    isList(value) ? listOf(integer)(value, name) : having(source, ["u32", "i32", "u64", "i64"])(value, name);
  const descending: Check<unknown> = (value, name) => (isList(value) ? listOf(flag) : flag)(value, name);
  const axisOfSlices: Check<number[]> = (value, name) => [axis(value, name)];
  const binEdge: Check<unknown> = (value, name) => edge(value instanceof Date ? value.getTime() : value, name);
  const wgsl = { inputs: recordOf(source), tables: recordOf(source), constants, functions: text };
  const masked = { where, ...wgsl };
  const lines = { axis: oneOrMany(axis), segments, skipNaN: flag, ...masked };
  const groups = { ...lines, keepdims: flag };
  const keyed = { ...masked, ...OPERATOR_OPTIONS };
  return {
    reduce: { ...groups, ...OPERATOR_OPTIONS },
    scan: { ...lines, exclusive: flag, withTotal: flag, reverse: flag, runs: keysIn(session), ...OPERATOR_OPTIONS },
    select: { axis: axisOfSlices, ...wgsl },
    nonzero: { axis: axisOfSlices, ...masked },
    sort: { ...lines, descending, keyBits: pairOf(word) },
    unique: { axis: axisOfSlices, descending, skipNaN: flag, ...masked },
    top: { ...groups, smallest: flag },
    median: groups,
    quantile: { ...groups, method: quantileMethod },
    byKey: { groups: count, skipInvalidKeys: flag, onto: source, ...keyed },
    byRuns: keyed,
    groupBy: { descending, ...keyed },
    window: { axis: lines.axis, step: counts, padding: counts, paddingBefore: counts, paddingAfter: counts, ...keyed },
    histogram: { bins: count, range: pairOf(binEdge), edges: listOf(binEdge), weights: source, ...groups },
    take: { axis, fromEnd: flag, fill: anything, ...masked },
    scatter: { axis, fromEnd: flag, skipInvalidIndices: flag, assumeDistinct: flag, ...masked },
    shift: { axis, fill: anything },
    search: { right: flag, descending, checkSorted: flag, ...masked },
    repeat: { capacity: count, axis, ...masked },
    join: { capacity: count, left: flag, rightWhere: where, ...masked },
    sample: { axis, draws: count, ...masked },
    expression: { dtype: checkDType, shape, coordinates: text, ...wgsl },
  };
}

/** @internal */
type Checks = ReturnType<typeof checksIn>;
const checks = new WeakMap<Session, Checks>();
const RIVALS = [
  ["axis", "segments"],
  ["keepdims", "segments"],
  ["runs", "segments"],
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
  if (given === undefined) return {};
  const known = checks.get(session) ?? checksIn(session);
  checks.set(session, known);
  const options = optionsOf(caller, given, known[kind] as Record<string, Check<unknown>>);
  for (const [first, second] of RIVALS) refuseTogether(options, first, second);
  return options as Checked<Checks[Kind]>;
}
