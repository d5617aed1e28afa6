import type { Call, Results } from "../call.js";
import { anything, count, isPlain, oneOrMany, optionsOf, refuseTogether } from "../checks.js";
import { type DType, INTEGERS, type Integer, type Scalar } from "../dtypes.js";
import { Elements } from "../elements.js";
import { ArgumentError } from "../errors.js";
import { type Node, nodeOf } from "../node.js";
import { having, type KeyOf, type Keys, keysIn, ofDType, ofScalars, type SourceOf, sourceIn } from "../operands.js";
import {
  describeOperator,
  describeQuantile,
  type Mean,
  type Operator,
  quantileMethod,
  type Result,
  type Sum,
  type Summarised,
  type Summary,
} from "../operators.js";
import {
  type ByKeyOptions,
  type ByRunsOptions,
  type GroupByOptions,
  type HistogramOptions,
  optionsFor,
  type ReduceOptions,
  type ScanOptions,
  type WindowOptions,
} from "../options.js";
import { call, results, step } from "./calls.js";

type Tally<Weight> = [Weight] extends [never] ? "u32" : Sum<Weight>;
type Options = Record<string, unknown>;

const DEFAULT_BINS = 10;

/** The checked options of a verb that takes an operator, with that operator. */
function operating(
  source: Node,
  kind: "reduce" | "scan" | "byKey" | "byRuns",
  caller: string,
  operator: unknown,
  given: unknown,
): Options {
  const options: Options = optionsFor(source.session, kind, caller, given);
  options.operator = describeOperator(operator, source.dtype, options);
  return options;
}

/** The same for a verb that takes quantiles too. */
function summarising(source: Node, kind: "groupBy" | "window", summary: unknown, given: unknown): Options {
  const options: Options = optionsFor(source.session, kind, kind, given);
  if (summary !== "median" && !(isPlain(summary) && "quantile" in summary))
    return { ...options, operator: describeOperator(summary, source.dtype, options) };
  if ((options.init ?? options.ddof ?? options.last) !== undefined)
    throw new ArgumentError("invalid-argument", "the options init, ddof and last are not for quantiles");
  ofScalars(source, "a quantile");
  const own =
    summary === "median"
      ? { quantile: summary }
      : optionsOf("a quantile", summary, { quantile: anything, method: quantileMethod });
  return { ...options, quantile: describeQuantile(own.quantile, { ...options, ...own }) };
}

function binning(source: Node, caller: string, given: unknown): Options {
  const { weights, ...options } = optionsFor(ofScalars(source, "a histogram").session, "histogram", caller, given);
  return { bins: DEFAULT_BINS, ...options, others: weights && [ofScalars(weights, "the option weights")] };
}

/** The verbs of a `Source` that fold elements, by an operator or into bins. */
export abstract class Folds<D extends DType> extends Elements<D> {
  #reduce<Output extends DType>(caller: string, operator: unknown, options: unknown): Call<Output> {
    const source = nodeOf(this);
    return call(source, "reduce", operating(source, "reduce", caller, operator, options));
  }

  /** Folds the elements with a built-in operator, with your own in WGSL, or with several in one pass. */
  reduce<const Op extends Operator>(operator: Op, options?: ReduceOptions): Call<Result<Op, D>> {
    return this.#reduce("reduce", operator, options);
  }

  /** Integers are added in 64 bits, and 16-bit floats as `f32`. */
  sum(options?: ReduceOptions): Call<Result<"sum", D>> {
    return this.#reduce("sum", "sum", options);
  }

  prod(options?: ReduceOptions): Call<Result<"prod", D>> {
    return this.#reduce("prod", "prod", options);
  }

  /** The mean of integers is an exact `f64`. */
  mean(options?: ReduceOptions): Call<Result<"mean", D>> {
    return this.#reduce("mean", "mean", options);
  }

  /** A NaN wins, unless `skipNaN` is set. */
  min(options?: ReduceOptions): Call<D> {
    return this.#reduce("min", "min", options);
  }

  /** A NaN wins, unless `skipNaN` is set. */
  max(options?: ReduceOptions): Call<D> {
    return this.#reduce("max", "max", options);
  }

  /** The index of the first greatest element. If `where` or `skipNaN` leaves none, it is `0xffffffff`. */
  argmax(options?: ReduceOptions): Call<Result<"argmax", D>> {
    return this.#reduce("argmax", "argmax", options);
  }

  /** The same for the least element. */
  argmin(options?: ReduceOptions): Call<Result<"argmin", D>> {
    return this.#reduce("argmin", "argmin", options);
  }

  any(options?: ReduceOptions): Call<Result<"any", D>> {
    return this.#reduce("any", "any", options);
  }

  all(options?: ReduceOptions): Call<Result<"all", D>> {
    return this.#reduce("all", "all", options);
  }

  /** The variance of a population. Give `ddof: 1` for that of a sample. */
  var(options?: ReduceOptions): Call<Result<"var", D>> {
    return this.#reduce("var", "var", options);
  }

  /** The standard deviation of a population. Give `ddof: 1` for that of a sample. */
  std(options?: ReduceOptions): Call<Result<"std", D>> {
    return this.#reduce("std", "std", options);
  }

  /** For each element, the fold of all elements up to it. */
  scan<const Op extends Operator>(operator: Op, options?: ScanOptions): Call<Result<Op, D>> {
    return call(nodeOf(this), "scan", operating(nodeOf(this), "scan", "scan", operator, options));
  }

  /** The running sum. For integers of their own dtype, use `scan("wrapping-sum")`. */
  cumsum(options?: ScanOptions): Call<Result<"sum", D>> {
    return call(nodeOf(this), "scan", operating(nodeOf(this), "scan", "cumsum", "sum", options));
  }

  /** One result for each group, of the elements or rows that have its number as their key. The keys may be in any order. */
  reduceByKey<const Op extends Operator>(
    operator: Op,
    keys: SourceOf<"bool" | Integer>,
    options: ByKeyOptions,
  ): Call<Result<Op, D>> {
    const source = nodeOf(this);
    const numbers = having(sourceIn(source.session), [...INTEGERS, "bool"])(keys, "the keys");
    const { onto, ...own } = operating(source, "byKey", "reduceByKey", operator, options);
    const described = { ...own, keys: numbers, groups: count(own.groups, "the option groups") };
    const plain = call<Result<Op, D>>(source, "byKey", described);
    return onto ? call(source, "byKey", { ...described, onto: ofDType(onto as Node, [plain.dtype], "onto") }) : plain;
  }

  /** One result for each run of equal keys, with that key. */
  reduceByRuns<const Op extends Operator, const K extends Keys>(
    operator: Op,
    keys: K,
    options?: ByRunsOptions,
  ): Results<{ keys: KeyOf<K>; values: Result<Op, D> }> {
    const source = nodeOf(this);
    const runs = keysIn(source.session)(keys, "the keys");
    return results(
      step(source, "byRuns", { ...operating(source, "byRuns", "reduceByRuns", operator, options), runs }),
      ["keys", "values"],
    );
  }

  /** Each different key in order, and a result for the elements that have it. The keys may be of any dtype, however sparse. */
  groupBy<const Op extends Summary, const K extends Keys>(
    summary: Op,
    keys: K,
    options?: GroupByOptions,
  ): Results<{ keys: KeyOf<K>; values: Summarised<Op, D> }> {
    const source = nodeOf(this);
    const own = { keys: keysIn(source.session)(keys, "the keys"), ...summarising(source, "groupBy", summary, options) };
    return results(step(source, "groupBy", own), ["keys", "values"]);
  }

  /** A result for each window of these `lengths`, which lie along the last axes unless others are named. */
  window<const Op extends Summary>(
    summary: Op,
    lengths: number | readonly number[],
    options?: WindowOptions,
  ): Call<Summarised<Op, D>> {
    const own = summarising(nodeOf(this), "window", summary, options);
    for (const end of ["paddingBefore", "paddingAfter"]) refuseTogether(own, "padding", end);
    const { padding = [0], paddingBefore: before = padding, paddingAfter: after = padding } = own;
    return call(nodeOf(this), "window", {
      step: [1],
      ...own,
      before,
      after,
      lengths: oneOrMany(count)(lengths, "the lengths"),
    });
  }

  /** The number of elements in each bin. Only the last bin includes its upper edge. */
  histogram<Weight extends Scalar = never>(options?: HistogramOptions<Weight>): Call<Tally<Weight>> {
    return call(nodeOf(this), "histogram", binning(nodeOf(this), "histogram", options));
  }

  /** The same, with the edges of the bins. */
  histogramWithEdges<Weight extends Scalar = never>(
    options?: HistogramOptions<Weight>,
  ): Results<{ counts: Tally<Weight>; edges: Mean<D> }> {
    const own = { ...binning(nodeOf(this), "histogramWithEdges", options), givesEdges: true };
    return results(step(nodeOf(this), "histogram", own), ["counts", "edges"]);
  }
}
