import type { Call, Results } from "../call.js";
import { axis, count, integer, sizeOf, wide } from "../checks.js";
import { elementOf } from "../data.js";
import { type DType, FLOATS, INTEGERS, layoutOf } from "../dtypes.js";
import { conditionsOn } from "../maps.js";
import { type Node, nodeOf } from "../node.js";
import { having, type Integers, integersIn, type Keys, keysIn, ofDType, type Values, valuesIn } from "../operands.js";
import {
  type JoinOptions,
  optionsFor,
  type RepeatOptions,
  type SampleOptions,
  type ScatterOptions,
  type SearchOptions,
  type ShiftOptions,
  type TakeOptions,
} from "../options.js";
import { Random, SEED } from "../random.js";
import { call, output, results, step } from "./calls.js";
import { Orders } from "./orders.js";

/** Copies of elements, with what else is known of each. */
export type Copies<D extends DType> = Call<D> & {
  /** The row-major index of its element, or its place along the axis. */
  readonly sources: Call<"u32">;
  /** How many copies of the same element come before it. */
  readonly ranks: Call<"u32">;
};

/** What the verbs that take indices have alike. */
function indexing(table: Node, kind: "take" | "scatter", caller: string, indices: unknown, given: unknown) {
  const options: Record<string, unknown> = optionsFor(table.session, kind, caller, given);
  const along = caller !== kind;
  const fill = options.fill === undefined ? undefined : elementOf(options.fill, table.dtype, "fill");
  const own = { ...options, table, along, fill, axis: along ? axis(options.axis ?? -1, "axis") : options.axis };
  return [integersIn(table.session)(indices, "the indices"), own] as const;
}

function repeating<D extends DType>(table: Node, counts: Node, options: object): Copies<D> {
  const node = step(counts, "repeat", { ...options, table });
  return Object.assign(new node.session.classes.Call<D>(node), {
    sources: output<"u32">(node, 1),
    ranks: output<"u32">(node, 2),
  });
}

/** The verbs of a `Source` that take or give indices. */
export abstract class Indices<D extends DType> extends Orders<D> {
  /** The elements at row-major `indices`, in the shape of those. With an axis, each index names a whole slice. */
  take(indices: Integers, options?: TakeOptions): Call<D> {
    const [source, own] = indexing(nodeOf(this), "take", "take", indices, options);
    return call(source, "take", own);
  }

  /** In each line along an axis, which is the last by default, the elements at that line's own `indices`. */
  takeAlong(indices: Integers, options?: TakeOptions): Call<D> {
    const [source, own] = indexing(nodeOf(this), "take", "takeAlong", indices, options);
    return call(source, "take", own);
  }

  /** The elements moved `by` places toward the end of an axis. */
  shift(by: number, options?: ShiftOptions): Call<D> {
    const source = nodeOf(this);
    const { fill, axis } = optionsFor(source.session, "shift", "shift", options);
    const bytes =
      fill === undefined ? new Uint8Array(layoutOf(source.dtype).size) : elementOf(fill, source.dtype, "fill");
    return call(source, "shift", { axis, by: integer(by, "by"), fill: bytes });
  }

  #scatter(caller: string, indices: unknown, values: unknown, options: unknown): Call<D> {
    const [source, own] = indexing(nodeOf(this), "scatter", caller, indices, options);
    return call(source, "scatter", { ...own, values: valuesIn(source.session, this.dtype)(values, "the values") });
  }

  /**
   * These elements, with `values` at those that `take` would give. Of equal indices, the last wins. To change an array in
   * place, write the results to it.
   */
  scatter(indices: Integers, values: Values<D>, options?: ScatterOptions): Call<D> {
    return this.#scatter("scatter", indices, values, options);
  }

  /** The same for the elements that `takeAlong` would give. */
  scatterAlong(indices: Integers, values: Values<D>, options?: ScatterOptions): Call<D> {
    return this.#scatter("scatterAlong", indices, values, options);
  }

  /** For each needle, how many of these sorted keys go before it. Each row of keys is searched for its own row of needles. */
  search(needles: Values<D>, options?: SearchOptions): Call<"u32"> {
    const table = nodeOf(this);
    const source = valuesIn(table.session, table.dtype)(needles, "the needles");
    return call(source, "search", { ...optionsFor(table.session, "search", "search", options), table });
  }

  /** Where each key from 0 to `groups` starts among these sorted integers, which makes the offsets of their segments. */
  groupOffsets(groups: number): Call<"u32"> {
    const source = ofDType(nodeOf(this), [...INTEGERS, "bool"], "the source of groupOffsets");
    return call(source, "groupOffsets", { groups: count(groups, "groups") });
  }

  /** Whether each element is among those of `set`, which may be in any order. */
  isin(set: Values<D>): Call<"bool"> {
    const source = nodeOf(this);
    return call(source, "isin", { table: valuesIn(source.session, source.dtype)(set, "the set") });
  }

  /** As many copies of each element as `counts` says. There is a count for each, or one for all. */
  repeat(counts: Integers, options?: RepeatOptions): Copies<D> {
    const table = nodeOf(this);
    const source = integersIn(table.session)(counts, "the counts");
    const own = optionsFor(table.session, "repeat", "repeat", options);
    const known = () => {
      if (source.descriptor.kind !== "data") return undefined;
      const each = typeof counts === "object" ? Array.from(counts as ArrayLike<number>, Number) : [Number(counts)];
      const repeated = own.axis === undefined ? this.size : (this.shape.at(own.axis) ?? 0);
      return each.reduce((all, one) => all + Math.max(one, 0), 0) * (sizeOf(source.shape) === 1 ? repeated : 1);
    };
    return repeating(table, source, {
      ...own,
      broadcasts: true,
      capacity: count(own.capacity ?? known(), "the option capacity"),
    });
  }

  /** The same, where element `n` has `offsets[n + 1] - offsets[n]` copies. */
  repeatByOffsets(offsets: Integers, options: RepeatOptions & { capacity: number }): Copies<D> {
    const table = nodeOf(this);
    const own = optionsFor(table.session, "repeat", "repeatByOffsets", options);
    const counts = step(integersIn(table.session)(offsets, "the offsets"), "repeatCounts", {});
    return repeating(table, counts, { ...own, capacity: count(own.capacity, "the option capacity") });
  }

  /** The pairs of row-major indices at which these keys equal the `right` ones, by the left index and then by the right. */
  join(right: Keys, options: JoinOptions): Results<{ left: "u32"; right: "u32" }> {
    const source = nodeOf(this);
    const table = having(keysIn(source.session), [source.dtype])(right, "the right keys");
    const { rightWhere = [], ...own } = optionsFor(source.session, "join", "join", options);
    const rightMasks = conditionsOn(table, rightWhere, own);
    const hasWgsl = rightWhere.some((condition) => typeof condition === "string");
    const capacity = count(own.capacity, "the option capacity");
    return results(step(source, "join", { ...own, table, rightMasks, hasWgsl, capacity }), ["left", "right"]);
  }

  /**
   * For each row along an axis, an index that is drawn with a chance in proportion to its weight. The results keep that
   * axis. `random` is from `gpu.random`, or is a seed.
   */
  sample(random: Random | number | bigint, options?: SampleOptions): Call<"u32"> {
    const source = ofDType(nodeOf(this), FLOATS, "the weights");
    const path = random instanceof Random ? random.path : [wide(random, "the seed")];
    const node = step(source, "sample", {
      draws: 1,
      ...optionsFor(source.session, "sample", "sample", options),
      random: path,
    });
    node.descriptor.constants = SEED;
    return new source.session.classes.Call(node);
  }
}
