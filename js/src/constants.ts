import { type Check, recordOf, refuse } from "./checks.js";
import { bytesOf, scalarOf } from "./data.js";
import type { ConstantDescriptor } from "./descriptors.js";
import type { DType, Scalar, TypedArrays } from "./dtypes.js";

/**
 * A value for your WGSL. A number is an `f32`, and a boolean a `bool`. A typed array gives its own type:
 * `Uint32Array.of(7)` is a `u32`, two to four values are a vector, and more are an array.
 */
export type Constant = number | boolean | TypedArrays[Scalar];

/** @internal */
export function constantOf(name: string, value: unknown): ConstantDescriptor {
  const isPrimitive = typeof value === "number" || typeof value === "boolean";
  const values = (isPrimitive ? [value] : value) as ArrayLike<unknown>;
  const scalar = isPrimitive ? (typeof value === "number" ? "f32" : "bool") : scalarOf(value);
  if (!scalar || values.length === 0)
    refuse(`the constant ${name}`, "a number, a boolean or a typed array with values", value);
  const dtype: DType = values.length > 1 ? `${scalar}x${values.length}` : scalar;
  return { name, dtype, bytes: bytesOf(values, dtype, name).slice() };
}

/** @internal */
export const constants: Check<ConstantDescriptor[]> = (value, name) =>
  Object.entries(recordOf((each) => each)(value, name)).map(([key, each]) => constantOf(key, each));
