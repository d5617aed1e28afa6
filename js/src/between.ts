// The test of a range. WGSL cannot compare 64-bit values with its operators, or any integers with fractions.

import { type Check, pairOf, refuse } from "./checks.js";
import { bytesOf } from "./data.js";
import { type Integer, limitsOf, type Scalar, widened } from "./dtypes.js";
import { mapOver } from "./maps.js";
import type { Node } from "./node.js";

type Bound = number | bigint;

const bound: Check<Bound> = (value, name) => {
  const own = value instanceof Date ? value.getTime() : value;
  const isValid = typeof own === "bigint" || (typeof own === "number" && !Number.isNaN(own));
  return isValid ? own : refuse(name, "a number other than NaN, a bigint or a valid Date", value);
};

/** The least float that is not below `value`. Any float compares with both alike. */
function floatAbove(value: Bound, scalar: Scalar): number {
  const float = scalar === "f64" ? Float64Array.of(Number(value)) : Float32Array.of(Number(value));
  const nearest = float[0] as number;
  if (nearest >= value) return nearest;
  if (scalar === "f64") (new BigInt64Array(float.buffer)[0] as bigint) += nearest < 0 ? -1n : 1n;
  else (new Int32Array(float.buffer)[0] as number) += nearest < 0 ? -1 : 1;
  return float[0] as number;
}

/** The first and the last integer of the dtype that lie in the range. */
function integersWithin([low, high]: [Bound, Bound], dtype: Integer): Bound[] {
  const [least, most] = limitsOf(dtype);
  const above = (value: Bound) =>
    value < least ? least : value > most ? most + 1n : BigInt(typeof value === "number" ? Math.ceil(value) : value);
  const ends = above(low) < above(high) ? [above(low), above(high) - 1n] : [1n, 0n];
  return dtype.endsWith("64") ? ends : ends.map(Number);
}

/** The constant of a range that has no name, which no plan can set. */
export const UNNAMED_RANGE = "unnamed_between_range";

/** An integer of the same order as an `f32`, with NaN outside the infinities. A GPU may compare subnormals as zero. */
function rank(float: string): string {
  const bits = `bitcast<i32>(${float})`;
  return `select(${bits}, -(${bits} & 0x7fffffff), ${bits} < 0)`;
}

export function between(source: Node, range: unknown, name = UNNAMED_RANGE): Node {
  const scalar = widened(source.dtype) as Scalar;
  const [dtype, isFloat] = [`${scalar}x2`, scalar[0] === "f"] as const;
  const encode = (value: unknown) => {
    const ends = pairOf(bound)(value, name) as [Bound, Bound];
    const exact = isFloat ? ends.map((end) => floatAbove(end, scalar)) : integersWithin(ends, scalar as Integer);
    return bytesOf(exact, dtype, name);
  };
  const less = (a: string, b: string) => {
    if (scalar.endsWith("64")) return `wycl_${scalar}_less(${a}, ${b})`;
    return isFloat ? `(${rank(a)} < ${rank(b)})` : `(${a} < ${b})`;
  };
  const [low, high] = [`${name}[0]`, `${name}[1]`];
  const test = `!${less("x", low)} && ${isFloat ? less("x", high) : `!${less(high, "x")}`}`;
  return mapOver(source, test, { dtype: "bool", constants: [{ name, dtype, bytes: encode(range), encode }] });
}
