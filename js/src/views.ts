// The arguments of views, as the WebAssembly takes them.

import { Session as Native } from "../generated/wycl_js.js";
import * as check from "./checks.js";
import { componentsOf, type DType, nameOf } from "./dtypes.js";
import { ArgumentError, errorOf } from "./errors.js";

const step = check.integerIn(1, Number.MAX_SAFE_INTEGER, "a positive integer (reverse turns an axis round)");

/** NumPy also takes a shape as several arguments, which JavaScript would drop without a word. */
export function onlyArgument(caller: string, first: unknown, others: unknown[]): unknown {
  if (others.length === 0) return first;
  throw new ArgumentError("invalid-shape", `${caller} takes the shape as one array, as in ${caller}([2, 3])`);
}

export function resolvedAxis(axis: number, shape: readonly number[]): number {
  try {
    return Native.axis(axis, shape.length);
  } catch (thrown) {
    throw errorOf(thrown);
  }
}

/** A shape of `size` elements, with a length in place of any -1. */
export function resolvedShape(shape: unknown, size: number): number[] {
  const given = check.oneOrMany(check.anything)(shape, "the shape");
  const open = given.indexOf(-1);
  const lengths = check.shape(
    given.map((length, axis) => (axis === open ? 1 : length)),
    "the shape",
  );
  if (open >= 0) lengths[open] = Math.ceil(size / (check.sizeOf(lengths) || 1));
  return lengths;
}

/** The axis, the start, the end and the step. */
export function resolvedSlice(options: unknown, shape: readonly number[]): number[] {
  const given = check.optionsOf("slice", options, { axis: check.axis, start: check.integer, end: check.integer, step });
  const axis = resolvedAxis(given.axis ?? 0, shape);
  const length = shape[axis] as number;
  const place = (at: number) => (at < 0 ? Math.max(length + at, 0) : Math.min(at, length));
  const start = place(given.start ?? 0);
  return [axis, start, Math.max(start, place(given.end ?? length)), given.step ?? 1];
}

/** The dtype of a member, and its place among the others. */
export function memberOf(dtype: DType, name: unknown): [DType, number] {
  const [scalar, components] = typeof dtype === "string" ? componentsOf(dtype) : [];
  const members: DType[] = scalar ? Array(scalar === dtype ? 0 : components).fill(scalar) : Object.values(dtype);
  const index = Object.keys(scalar ? members : dtype).indexOf(String(name));
  return [members[index] ?? check.refuse("the member", `one that ${nameOf(dtype)} has`, name), index];
}
