import { shape as checkShape, edge, oneOf, optionsOf, refuse, wide } from "./checks.js";
import type { ConstantDescriptor } from "./descriptors.js";
import { FLOATS, type Float, INTEGERS, type Integer, limitsOf } from "./dtypes.js";
import type { Shape } from "./elements.js";
import type { Session } from "./session.js";
import type { Expression } from "./source.js";

export interface IntegersOptions<D extends Integer> {
  /** The least value, which is 0 by default. */
  low?: number | bigint;
  /** One more than the greatest value. By default that is the greatest of the dtype. */
  high?: number | bigint;
  /** It is `u32` by default. */
  dtype?: D;
}

/** A plan can set this. @internal */
export const SEED: ConstantDescriptor[] = [{ name: "seed", dtype: "u64", bytes: new Uint8Array(8) }];

/**
 * A sequence of random numbers by Philox4x32-10, which is not for cryptography. It has no state, so the same call gives the
 * same numbers again. A plan knows its seed as the constant `"seed"`.
 */
export class Random {
  readonly #session: Session;
  /** The seed, and then the number of each stream. @internal */
  readonly path: readonly bigint[];

  /** @internal */
  constructor(session: Session, path: bigint[]) {
    [this.#session, this.path] = [session, Object.freeze(path)];
  }

  /** Another sequence of the same seed, which is independent of those with other numbers. */
  stream(number: number | bigint): Random {
    return new Random(this.#session, [...this.path, wide(number, "the number of the stream")]);
  }

  #draws(shape: unknown, described: object): Expression {
    const own = { shape: checkShape(shape, "the shape"), random: this.path, constants: SEED };
    return new this.#session.classes.Expression(this.#session.node({ kind: "draws", ...own, ...described }));
  }

  /** Floats from 0 up to 1, and never 1. They are `f32` by default. */
  uniform<const D extends Float = "f32">(shape: Shape, options?: { dtype?: D }): Expression<NoInfer<D>> {
    const { dtype = "f32" } = optionsOf("uniform", options, { dtype: oneOf(FLOATS) });
    return this.#draws(shape, { dtype });
  }

  /** Normal floats, with mean 0 and deviation 1. */
  normal(shape: Shape): Expression<"f32"> {
    return this.#draws(shape, { distribution: "normal", dtype: "f32" });
  }

  /** Integers from `low` up to `high`, and never `high`. */
  integers<const D extends Integer = "u32">(shape: Shape, options?: IntegersOptions<D>): Expression<NoInfer<D>> {
    const { dtype = "u32", ...ends } = optionsOf("integers", options, {
      low: edge,
      high: edge,
      dtype: oneOf(INTEGERS),
    });
    const [least, most] = limitsOf(dtype);
    const within = (name: string, value: number | bigint, first: bigint, last: bigint) =>
      value >= first && value <= last && Number.isInteger(Number(value))
        ? BigInt(value)
        : refuse(name, `an integer from ${first} to ${last}`, value);
    const first = within("low", ends.low ?? 0, least, most);
    return this.#draws(shape, {
      dtype,
      first,
      last: within("high", ends.high ?? most + 1n, first + 1n, most + 1n) - 1n,
    });
  }

  /** The numbers 0, 1, 2… in a random order. To shuffle other elements, `take` them by these. */
  permutation(shape: Shape): Expression<"u32"> {
    return this.#draws(shape, { distribution: "permutation", dtype: "u32" });
  }
}
