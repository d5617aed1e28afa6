import { layoutOf as nativeLayoutOf } from "../generated/wycl_js.js";
import { isPlain, recordOf, refuse } from "./checks.js";
import { errorOf } from "./errors.js";

/** The typed array in which each scalar arrives. 16-bit floats are widened, and a bool is 0 or 1. */
export interface TypedArrays {
  bool: Uint8Array<ArrayBuffer>;
  u8: Uint8Array<ArrayBuffer>;
  i8: Int8Array<ArrayBuffer>;
  u16: Uint16Array<ArrayBuffer>;
  i16: Int16Array<ArrayBuffer>;
  u32: Uint32Array<ArrayBuffer>;
  i32: Int32Array<ArrayBuffer>;
  u64: BigUint64Array<ArrayBuffer>;
  i64: BigInt64Array<ArrayBuffer>;
  f16: Float32Array<ArrayBuffer>;
  bf16: Float32Array<ArrayBuffer>;
  f32: Float32Array<ArrayBuffer>;
  f64: Float64Array<ArrayBuffer>;
}

export type Scalar = keyof TypedArrays;
export type Integer = `${"u" | "i"}${8 | 16 | 32 | 64}`;
export type Float = "f16" | "bf16" | "f32" | "f64";
/** Components with no padding, such as `"f32x3"`. */
export type Vector = `${Scalar}x${number}`;
/** The type of an element: a scalar, a vector, an array for a tuple, or an object for a struct. */
export type DType = Scalar | Vector | readonly DType[] | { readonly [field: string]: DType };

/** The default of the classes' parameter, so that a plain `GpuArray` stands for one of any dtype. */
// biome-ignore lint/suspicious/noExplicitAny: with `DType`, no array of a known dtype would be assignable.
export type AnyDType = any;

/** Tells TypeScript that a computed type is a dtype. */
export type AsDType<D> = D extends DType ? D : never;

type WidenedScalar<S> = S extends "f16" | "bf16"
  ? "f32"
  : S extends "u8" | "u16"
    ? "u32"
    : S extends "i8" | "i16"
      ? "i32"
      : S;
/** The dtype as which WGSL sees a scalar or a vector. */
export type Widened<D> = AsDType<
  D extends `${infer S extends Scalar}x${infer N extends number}` ? `${WidenedScalar<S>}x${N}` : WidenedScalar<D>
>;

/** What `read` gives. Components of vectors lie side by side, and each member of a tuple or struct has its own array. */
export type Data<D> = DType extends D
  ? unknown
  : D extends Scalar
    ? TypedArrays[D]
    : D extends `${infer S extends Scalar}x${number}`
      ? TypedArrays[S]
      : { -readonly [Member in keyof D]: Data<D[Member]> };

/** What `item` gives. */
export type Item<D> = DType extends D
  ? unknown
  : D extends "bool"
    ? boolean
    : D extends "u64" | "i64"
      ? bigint
      : D extends Scalar
        ? number
        : D extends `${infer S extends Scalar}x${number}`
          ? Item<S>[]
          : { -readonly [Member in keyof D]: Item<D[Member]> };

/** @internal */
export const TYPED_ARRAYS = {
  u8: Uint8Array,
  i8: Int8Array,
  u16: Uint16Array,
  i16: Int16Array,
  u32: Uint32Array,
  i32: Int32Array,
  u64: BigUint64Array,
  i64: BigInt64Array,
  f32: Float32Array,
  f64: Float64Array,
  // These three are not what their arrays are taken for. The floats are bits here.
  bool: Uint8Array,
  f16: Uint16Array,
  bf16: Uint16Array,
};

const SCALARS = Object.keys(TYPED_ARRAYS);
const NAME = new RegExp(`^(${SCALARS.join("|")})(x[1-9]\\d{0,5})?$`);
const MAX_NESTING = 4;

/** A frozen copy, which later changes to the caller's objects cannot reach. @internal */
export function checkDType(value: unknown, name: string, nesting = 0): DType {
  const member = (each: unknown, name: string) => checkDType(each, name, nesting + 1);
  if (typeof value === "string" && NAME.test(value)) return value as DType;
  if (nesting < MAX_NESTING && Array.isArray(value) && value.length > 0) {
    return Object.freeze(Array.from(value, (each, index) => member(each, `${name}[${index}]`)));
  }
  if (nesting < MAX_NESTING && isPlain(value) && Object.keys(value).length > 0)
    return Object.freeze(recordOf(member)(value, name));
  const others = `a vector such as f32x3, or up to ${MAX_NESTING} levels of arrays and objects of those`;
  return refuse(name, `one of ${SCALARS.join(", ")}, ${others}`, value, "invalid-dtype");
}

/** @internal */
export function nameOf(dtype: DType): string {
  return typeof dtype === "string" ? dtype : JSON.stringify(dtype).replaceAll('"', "");
}

/** @internal */
export function widened(dtype: DType): DType {
  return typeof dtype === "string" ? (dtype.replace(/^b?(?<kind>[uif])(8|16)/, "$<kind>32") as DType) : dtype;
}

/** @internal */
export const INTEGERS: readonly Integer[] = ["u32", "i32", "u8", "i8", "u16", "i16", "u64", "i64"];
/** @internal */
export const FLOATS: readonly Float[] = ["f32", "f16", "bf16", "f64"];

/** The least and the greatest value. @internal */
export function limitsOf(dtype: Integer): [bigint, bigint] {
  const values = 1n << BigInt(dtype.slice(1));
  return dtype[0] === "u" ? [0n, values - 1n] : [-values / 2n, values / 2n - 1n];
}

/** The scalar of a scalar or a vector, and the number of components. @internal */
export function componentsOf(dtype: Scalar | Vector): [Scalar, number] {
  if (!dtype.includes("x")) return [dtype as Scalar, 1];
  const [scalar, components] = dtype.split("x");
  return [scalar as Scalar, Number(components)];
}

/** The bytes in an element, and the first byte of each member. @internal */
export function layoutOf(dtype: DType): { size: number; offsets: number[] } {
  try {
    return nativeLayoutOf(dtype);
  } catch (thrown) {
    throw errorOf(thrown);
  }
}

/** The same kind of tuple or struct, with `convert`'s result for each member. @internal */
export function mapMembers(
  dtype: Exclude<DType, string>,
  convert: (member: DType, index: number, key: string) => unknown,
): unknown {
  const members = Object.entries(dtype).map(([key, member], index) => [key, convert(member, index, key)] as const);
  return Array.isArray(dtype) ? members.map(([, member]) => member) : Object.fromEntries(members);
}
