import type { GpuArray } from "./array.js";
import { Call, checkIsOne, PairCall, type Place } from "./call.js";
import { count, isList, number, oneOrMany, sizeOf, text } from "./checks.js";
import { itemOf } from "./data.js";
import type { CallDescriptor, ExpressionDescriptor, SourceDescriptor } from "./descriptors.js";
import {
  type AnyDType,
  checkDType,
  type Data,
  type DType,
  type Integer,
  type Item,
  type Scalar,
  type Widened,
  widened,
} from "./dtypes.js";
import { ArgumentError } from "./errors.js";
import type { SourceOf } from "./operands.js";
import { describeOperator, type Mean, type Operator, type Result, type Sum } from "./operators.js";
import {
  type ByKeyOptions,
  type ByRunsOptions,
  type Condition,
  conditionIn,
  type ExpressionOptions,
  type HistogramOptions,
  type MedianOptions,
  optionsFor,
  type QuantileOptions,
  type ReduceOptions,
  type ScanOptions,
  type SelectOptions,
  type SortOptions,
  type TopkOptions,
} from "./options.js";
import type { Plan } from "./plan.js";
import { having, internals, type Session } from "./session.js";

type Key = "bool" | Integer;
type Tally<Weight> = [Weight] extends [never] ? "u32" : Sum<Weight>;

const KEYS: readonly Key[] = ["u32", "i32", "u8", "i8", "u16", "i16", "u64", "i64", "bool"];
const DEFAULT_BINS = 10;

/** Elements that the verbs can read: an array, or an expression that computes them on the way. */
export abstract class Source<D extends DType = AnyDType> {
  readonly #session: Session;
  readonly #descriptor: SourceDescriptor;
  readonly dtype: D;
  readonly shape: readonly number[];
  /** The number of elements in the shape. */
  readonly size: number;

  /** @internal */
  constructor(session: Session, descriptor: SourceDescriptor, shape: readonly number[]) {
    [this.#session, this.#descriptor] = [session, descriptor];
    this.dtype = checkDType(descriptor.dtype, "dtype") as D;
    [this.shape, this.size] = [Object.freeze([...shape]), sizeOf(shape)];
    internals.set(this, { session, descriptor });
  }

  #call<Output extends DType>(verb: CallDescriptor["verb"], options?: object): Call<Output> {
    return new Call(this.#session, { ...options, verb, source: this.#descriptor });
  }

  #pair<Outputs extends Record<string, DType>>(
    verb: CallDescriptor["verb"],
    names: readonly [keyof Outputs & string, keyof Outputs & string],
    options?: object,
  ): PairCall<Outputs> {
    return new PairCall(this.#session, { ...options, verb, source: this.#descriptor }, names);
  }

  /** The checked options of a verb that takes an operator, with that operator. */
  #operating(
    kind: "reduce" | "scan" | "byKey" | "byRuns",
    caller: string,
    operator: unknown,
    given: unknown,
  ): Record<string, unknown> {
    const options: Record<string, unknown> = optionsFor(this.#session, kind, caller, given);
    return { ...options, axes: options.axis, operator: describeOperator(operator, this.dtype, options) };
  }

  #reduce<Output extends DType>(caller: string, operator: unknown, options: unknown): Call<Output> {
    return this.#call("reduce", this.#operating("reduce", caller, operator, options));
  }

  /** Brings the elements to JavaScript, in row-major order, up to any length on the device. */
  async read(): Promise<Data<D>> {
    return this.copy().read();
  }

  /** Brings the only element to JavaScript. */
  async item(): Promise<Item<D>> {
    checkIsOne(this.shape);
    return itemOf(await this.read(), this.dtype) as Item<D>;
  }

  /** Stores the elements as they are. */
  copy(): Call<D> {
    return this.#call("copy");
  }

  /**
   * The results of `wgsl` for each element `x`. They are computed inside the verb that reads them, and take no memory.
   * By default they have the type that WGSL sees `x` as, which has at least 32 bits.
   */
  map<const Output extends DType = Widened<D>>(
    wgsl: string,
    options?: ExpressionOptions<Output>,
  ): Expression<NoInfer<Output>> {
    const { inputs, ...others } = optionsFor(this.#session, "expression", "map", options);
    if (inputs?.x)
      throw new ArgumentError("invalid-argument", "map names its own element x, so no other input can have that name");
    return expressionOf(this.#session, wgsl, {
      dtype: widened(this.dtype),
      ...others,
      inputs: { x: this.#descriptor, ...inputs },
    });
  }

  /** Pairs of an element of this source and one of `other`, which broadcast together. WGSL knows them as `_0` and `_1`. */
  zip<Other extends DType>(other: SourceOf<Other>): Expression<readonly [D, Other]> {
    const inputs = { first: this.#descriptor, second: this.#session.source(other, "the other source") };
    return expressionOf(this.#session, "Value(first, second)", { dtype: [this.dtype, other.dtype], inputs });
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
    return this.#call("scan", this.#operating("scan", "scan", operator, options));
  }

  /** The running sum. For integers of their own dtype, use `scan("wrapping-sum")`. */
  cumsum(options?: ScanOptions): Call<Result<"sum", D>> {
    return this.#call("scan", this.#operating("scan", "cumsum", "sum", options));
  }

  /** The elements that `condition` keeps, in their order. Their number stays on the device. */
  select(condition: Condition, options?: SelectOptions): Call<D> {
    const where = conditionIn(this.#session)(condition, "the condition");
    return this.#call("select", { ...optionsFor(this.#session, "select", "select", options), where });
  }

  /** The row-major indices of the elements that are not zero, or of those that `where` keeps. */
  nonzero(options?: SelectOptions & { where?: Condition }): Call<"u32"> {
    return this.#call("select", { ...optionsFor(this.#session, "nonzero", "nonzero", options), indices: true });
  }

  /** The elements that `condition` keeps and then the others, each in their order, with the count of the first. */
  partition(condition: Condition): PairCall<{ values: D; count: "u32" }> {
    return this.#pair("partition", ["values", "count"], {
      where: conditionIn(this.#session)(condition, "the condition"),
    });
  }

  /** The first element of each run of equal ones. */
  valuesOfRuns(): Call<D> {
    return this.#call("runs");
  }

  /** Where each run of equal elements starts, and then where the last one ends. */
  offsetsOfRuns(): Call<"u32"> {
    return this.#call("runs", { offsets: true });
  }

  /** A stable sort, in which NaN is the greatest. */
  sort(options?: SortOptions): Call<D> {
    return this.#call("sort", { ...optionsFor(this.#session, "sort", "sort", options), keys: true });
  }

  /** The indices that would sort the elements. */
  argsort(options?: SortOptions): Call<"u32"> {
    return this.#call("sort", { ...optionsFor(this.#session, "sort", "argsort", options), indices: true });
  }

  /** Sorts these elements as keys, and moves `values` of the same shape with them. */
  sortWith<Value extends DType>(values: SourceOf<Value>, options?: SortOptions): PairCall<{ keys: D; values: Value }> {
    const carried = { keys: true, values: this.#session.source(values, "the values") };
    return this.#pair("sort", ["keys", "values"], {
      ...optionsFor(this.#session, "sort", "sortWith", options),
      ...carried,
    });
  }

  /** The `k` largest elements and their indices, best first. A tie goes to the lower index. */
  topk(k: number, options?: TopkOptions): PairCall<{ values: D; indices: "u32" }> {
    return this.#pair("top", ["values", "indices"], {
      k: count(k, "k"),
      ...optionsFor(this.#session, "top", "topk", options),
    });
  }

  /** The exact median. */
  median(options?: MedianOptions): Call<Mean<D>> {
    const { axis: axes, ...others } = optionsFor(this.#session, "median", "median", options);
    return this.#call("quantile", { ...others, axes, shares: [0.5], method: "median" });
  }

  /** The exact quantile for `q` from 0 to 1. An array of several gives the results a first axis for them. */
  quantile(q: number | ArrayLike<number>, options?: QuantileOptions): Call<Mean<D>> {
    const { axis: axes, ...others } = optionsFor(this.#session, "quantile", "quantile", options);
    return this.#call("quantile", { ...others, axes, shares: oneOrMany(number)(q, "q"), hasShareAxis: isList(q) });
  }

  /** The distinct elements, in rising order. */
  unique(): Call<D> {
    return this.#call("unique");
  }

  /** The same, and how often each occurs. */
  uniqueCounts(): PairCall<{ values: D; counts: "u32" }> {
    return this.#pair("unique", ["values", "counts"], { counts: true });
  }

  /** One result for each group, of the elements or rows that have its number as their key. The keys may be in any order. */
  reduceByKey<const Op extends Operator>(
    operator: Op,
    keys: SourceOf<Key>,
    options: ByKeyOptions,
  ): Call<Result<Op, D>> {
    const described = { keys: having(this.#session.source, KEYS)(keys, "the keys") };
    const checked = this.#operating("byKey", "reduceByKey", operator, options);
    return this.#call("byKey", { ...checked, ...described, groups: count(checked.groups, "the option groups") });
  }

  /** One result for each run of equal keys, with that key. */
  reduceByRuns<const Op extends Operator, K extends DType>(
    operator: Op,
    keys: SourceOf<K>,
    options?: ByRunsOptions,
  ): PairCall<{ keys: K; values: Result<Op, D> }> {
    const described = { keys: this.#session.source(keys, "the keys") };
    return this.#pair("byRuns", ["keys", "values"], {
      ...this.#operating("byRuns", "reduceByRuns", operator, options),
      ...described,
    });
  }

  #binning(caller: string, options: unknown): object {
    const { axis: axes, ...others } = optionsFor(this.#session, "histogram", caller, options);
    return { bins: DEFAULT_BINS, ...others, axes };
  }

  /** The number of elements in each bin. Only the last bin includes its upper edge. */
  histogram<Weight extends Scalar = never>(options?: HistogramOptions<Weight>): Call<Tally<Weight>> {
    return this.#call("histogram", this.#binning("histogram", options));
  }

  /** The same, with the edges of the bins. */
  histogramWithEdges<Weight extends Scalar = never>(
    options?: HistogramOptions<Weight>,
  ): PairCall<{ counts: Tally<Weight>; edges: Mean<D> }> {
    return this.#pair("histogram", ["counts", "edges"], {
      ...this.#binning("histogramWithEdges", options),
      givesEdges: true,
    });
  }
}

/** Elements that WGSL computes when they are read. It is a source for every verb, and can be stored as a `Call` can. */
export class Expression<D extends DType = AnyDType> extends Source<D> {
  /** @internal */
  constructor(session: Session, descriptor: ExpressionDescriptor) {
    super(
      session,
      descriptor,
      session.use((native) => native.shapeOf(descriptor)),
    );
  }

  /** Puts the elements in a new array on the device. */
  run(): GpuArray<D> {
    return this.copy().run();
  }

  /** Puts the elements in your array or buffer, which may be an input. */
  writeTo(output: Place<D>): void {
    this.copy().writeTo(output);
  }

  /** Makes a plan that does what `writeTo` does. */
  prepare(output: Place<D>): Plan {
    return this.copy().prepare(output);
  }
}

/** @internal */
export function expressionOf<D extends DType>(
  session: Session,
  wgsl: unknown,
  options: Partial<ExpressionDescriptor>,
): Expression<D> {
  const body = text(wgsl, "the WGSL");
  return new Expression(session, { body, dtype: "f32", shape: [], inputs: {}, tables: {}, constants: [], ...options });
}
