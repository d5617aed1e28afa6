import type { Call, Results } from "../call.js";
import { count, number, oneOrMany } from "../checks.js";
import type { DType } from "../dtypes.js";
import { conditionsOn, mapOf } from "../maps.js";
import { type Node, nodeOf } from "../node.js";
import { ofScalars, type SourceOf, sourceIn } from "../operands.js";
import { describeQuantile, type Mean } from "../operators.js";
import {
  type Condition,
  conditionsIn,
  type MedianOptions,
  optionsFor,
  type QuantileOptions,
  type SelectOptions,
  type SortOptions,
  type TopkOptions,
  type UniqueOptions,
} from "../options.js";
import { call, results, step } from "./calls.js";
import { Folds } from "./folds.js";

type Options = Record<string, unknown>;

/** A selection takes its conditions as one source, and not as masks. */
function selecting(source: Node, conditions: (string | Node)[] | undefined, options: Options, gives?: string): Node {
  const bools = conditionsOn(source, conditions ?? [], options);
  const inputs = Object.fromEntries(bools.map((each, index) => [`condition_${index}`, each]));
  const all = () => mapOf(source.session, Object.keys(inputs).join(" && ") || "true", { dtype: "bool", inputs });
  const hasWgsl = conditions?.some((condition) => typeof condition === "string");
  const others = conditions && (bools.length === 1 ? bools : [all()]);
  return step(source, "select", { ...options, where: undefined, hasWgsl, gives, others });
}

function selectingBy(source: Node, caller: string, condition: unknown, given: unknown, gives?: string): Node {
  const conditions = conditionsIn(source.session)(condition, "the condition");
  return selecting(source, conditions, optionsFor(source.session, "select", caller, given), gives);
}

function ordering(source: Node, kind: "sort" | "unique", caller: string, given: unknown, own: Options): Node {
  return step(source, kind, { ...optionsFor(source.session, kind, caller, given), ...own });
}

/** The verbs of a `Source` that pick elements, or put them in order. */
export abstract class Orders<D extends DType> extends Folds<D> {
  #call<Output extends DType>(node: Node): Call<Output> {
    return new node.session.classes.Call(node);
  }

  /** The elements that `condition` keeps, in their order. Their number stays on the device, as its `count`. */
  select(condition: Condition, options?: SelectOptions): Call<D> {
    return this.#call(selectingBy(nodeOf(this), "select", condition, options));
  }

  /** The row-major indices of the elements that are not zero, or of those that `where` keeps. */
  nonzero(options?: SelectOptions & { where?: Condition }): Call<"u32"> {
    const source = nodeOf(this);
    const own = optionsFor(source.session, "nonzero", "nonzero", options);
    return this.#call(selecting(own.where ? source : ofScalars(source, "nonzero"), own.where, own, "places"));
  }

  /** The elements that `condition` keeps and then the others, each in their order, with the count of the first. */
  partition(condition: Condition, options?: SelectOptions): Results<{ values: D; count: "u32" }> {
    return results(selectingBy(nodeOf(this), "partition", condition, options, "parts"), ["values", "count"]);
  }

  /** The first element of each run of equal ones. */
  valuesOfRuns(): Call<D> {
    return call(nodeOf(this), "select");
  }

  /** Where each run of equal elements starts, and then where the last one ends. */
  offsetsOfRuns(): Call<"u32"> {
    return call(nodeOf(this), "select", { gives: "offsets" });
  }

  /** A stable sort, in which NaN is the greatest. Vectors, tuples and structs compare part by part. */
  sort(options?: SortOptions): Call<D> {
    return this.#call(ordering(nodeOf(this), "sort", "sort", options, { givesKeys: true }));
  }

  /** The indices that would sort the elements. */
  argsort(options?: SortOptions): Call<"u32"> {
    return this.#call(ordering(nodeOf(this), "sort", "argsort", options, { givesIndices: true }));
  }

  /** Sorts these elements as keys, and moves `values` of the same shape with them. */
  sortWith<Value extends DType>(values: SourceOf<Value>, options?: SortOptions): Results<{ keys: D; values: Value }> {
    const source = nodeOf(this);
    const carried = { givesKeys: true, others: [sourceIn(source.session)(values, "the values")] };
    return results(ordering(source, "sort", "sortWith", options, carried), ["keys", "values"]);
  }

  /** The `k` largest elements and their indices, best first. A tie goes to the lower index. */
  topk(k: number, options?: TopkOptions): Results<{ values: D; indices: "u32" }> {
    const source = ofScalars(nodeOf(this), "topk");
    const own = { k: count(k, "k"), ...optionsFor(source.session, "top", "topk", options) };
    return results(step(source, "top", own), ["values", "indices"]);
  }

  #quantile<Output extends DType>(caller: string, q: unknown, given: unknown, givesElements = false): Call<Output> {
    const source = ofScalars(nodeOf(this), caller);
    if (caller !== "median") oneOrMany(number)(q, "q");
    const options = optionsFor(source.session, caller === "median" ? caller : "quantile", caller, given);
    const quantile = { ...describeQuantile(q, { method: givesElements && "lower", ...options }), givesElements };
    return call(source, "quantile", { ...options, quantile });
  }

  /** The exact median. */
  median(options?: MedianOptions): Call<Mean<D>> {
    return this.#quantile("median", "median", options);
  }

  /** The exact quantile for `q` from 0 to 1. An array of several gives the results a first axis for them. */
  quantile(q: number | ArrayLike<number>, options?: QuantileOptions): Call<Mean<D>> {
    return this.#quantile("quantile", q, options);
  }

  /** The element at a quantile, in its own dtype. The method is `"lower"`, `"higher"` or `"nearest"`, and by default the first. */
  quantileElement(q: number | ArrayLike<number>, options?: QuantileOptions): Call<D> {
    return this.#quantile("quantileElement", q, options, true);
  }

  /** The distinct elements, in rising order. */
  unique(options?: UniqueOptions): Call<D> {
    return this.#call(ordering(nodeOf(this), "unique", "unique", options, {}));
  }

  /** The same, and how often each occurs. */
  uniqueCounts(options?: UniqueOptions): Results<{ values: D; counts: "u32" }> {
    return results(ordering(nodeOf(this), "unique", "uniqueCounts", options, { counts: true }), ["values", "counts"]);
  }

  /** The same, with the index at which each first occurs, and for each element the index of its value. */
  uniqueAll(options?: UniqueOptions): Results<{ values: D; counts: "u32"; firstIndices: "u32"; inverse: "u32" }> {
    const node = ordering(nodeOf(this), "unique", "uniqueAll", options, { counts: true, findsAll: true });
    return results(node, ["values", "counts", "firstIndices", "inverse"]);
  }
}
