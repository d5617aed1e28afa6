// Turns JavaScript's values into the bytes of elements, and back.

import { narrow, widen } from "../generated/wycl_js.js";
import { isList, refuse } from "./checks.js";
import { componentsOf, type DType, layoutOf, mapMembers, nameOf, type Scalar, TYPED_ARRAYS } from "./dtypes.js";
import { ArgumentError, LimitError } from "./errors.js";

/** WebAssembly's memory never shrinks, so long arrays pass through it in parts. */
const CONVERTED_AT_ONCE = 1 << 18;
/** The WebAssembly counts in 32 bits. */
const MAX_BYTES = 2 ** 32 - 4;

/** The scalar that a typed array holds. */
export function scalarOf(data: unknown): Scalar | undefined {
  const tag = ArrayBuffer.isView(data) ? (data as Uint8Array)[Symbol.toStringTag] : "";
  const others: Record<string, Scalar> = { Uint8ClampedArray: "u8", Float16Array: "f16" };
  return others[tag] ?? (Object.keys(TYPED_ARRAYS) as Scalar[]).find((scalar) => TYPED_ARRAYS[scalar].name === tag);
}

function asBytes(view: ArrayBufferView): Uint8Array {
  if (view.byteLength > MAX_BYTES)
    throw new LimitError("limit-exceeded", `one upload takes at most ${MAX_BYTES} bytes`);
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

/** A copy of the bytes of one element. One value stands for each component of a vector. */
export function elementOf(value: unknown, dtype: DType, name: string): Uint8Array {
  const components = typeof dtype === "string" ? componentsOf(dtype)[1] : 1;
  const isWhole = typeof value === "object" && !(value instanceof Date);
  const bytes = bytesOf(isWhole ? value : Array(components).fill(value), dtype, name);
  checkLength(bytes, dtype, 1, name);
  return bytes.slice();
}

/** Raw bytes stay as they are, and so does a typed array of the dtype's own scalar or bits. Others are converted. */
export function bytesOf(data: unknown, dtype: DType, name: string): Uint8Array {
  if (data instanceof ArrayBuffer) return asBytes(new Uint8Array(data));
  if (data instanceof DataView) return asBytes(data);
  if (typeof dtype !== "string") refuse(name, `an ArrayBuffer or a DataView, for the dtype ${nameOf(dtype)}`, data);
  if (!isList(data)) refuse(name, "a typed array, an array of numbers, an ArrayBuffer or a DataView", data);
  const [scalar] = componentsOf(dtype);
  const areHalfBits = scalarOf(data) === "u16" && scalar.endsWith("f16");
  return asBytes(scalarOf(data) === scalar || areHalfBits ? (data as Uint8Array) : converted(data, scalar, name));
}

/** Whole numbers are often ids or times, which the default dtype would merge. */
export function refuseRoundedIntegers(values: readonly unknown[]): void {
  const numberOf = (value: unknown) => (value instanceof Date ? value.getTime() : (value as number));
  const isRounded = (value: number) => Number.isSafeInteger(value) && Math.fround(value) !== value;
  const index = values.findIndex((value) => isRounded(numberOf(value)));
  if (index >= 0 && values.every((value) => Number.isInteger(numberOf(value)))) {
    throw new ArgumentError(
      "invalid-dtype",
      `an f32 would round data[${index}], which is ${numberOf(values[index])}; give a dtype such as "u32" or "f64", or "f32" to round`,
    );
  }
}

function converted(values: ArrayLike<unknown>, scalar: Scalar, name: string): ArrayBufferView {
  const isHalf = scalar === "f16" || scalar === "bf16";
  const [isFloat, isWide] = [scalar.includes("f"), scalar === "u64" || scalar === "i64"];
  const stored = new TYPED_ARRAYS[isHalf ? "f64" : scalar](values.length) as Float64Array;
  for (let index = 0; index < values.length; index++) {
    const item = values[index];
    const given = item instanceof Date ? item.getTime() : item;
    let value = given;
    if (isWide && Number.isSafeInteger(given)) value = BigInt(given as number);
    if (scalar === "bool") value = given === true || given === 1 ? 1 : given === false || given === 0 ? 0 : undefined;
    const isTaken = typeof value === (isWide ? "bigint" : "number");
    if (isTaken) stored[index] = value as number;
    if (!isTaken || (!isFloat && stored[index] !== value)) {
      const advice = Array.isArray(given) ? " (flatten the data, and give its shape as an option)" : "";
      refuse(`${name}[${index}]`, `a value of the dtype ${scalar}${advice}`, given);
    }
  }
  if (!isHalf) return stored;
  return inParts(new Uint16Array(values.length), (start, end) =>
    narrow(stored.subarray(start, end), scalar === "bf16"),
  );
}

function inParts<Whole extends Uint16Array | Float32Array>(
  whole: Whole,
  part: (start: number, end: number) => ArrayLike<number>,
): Whole {
  for (let start = 0; start < whole.length; start += CONVERTED_AT_ONCE)
    whole.set(part(start, start + CONVERTED_AT_ONCE), start);
  return whole;
}

export function checkLength(bytes: Uint8Array, dtype: DType, size: number, name: string): void {
  const given = bytes.length / layoutOf(dtype).size;
  if (given !== size)
    throw new ArgumentError(
      "invalid-shape",
      `${name} has ${Number(given.toFixed(2))} elements of ${nameOf(dtype)}, and must have ${size}`,
    );
}

/** The `Data` of the bytes that have arrived in `chunks`. */
export function arrived(chunks: Uint8Array<ArrayBuffer>[], dtype: DType): unknown {
  try {
    return dataOf(joined(chunks), dtype);
  } catch (cause) {
    // Browsers differ in what they throw, and nothing here can fail but an allocation.
    throw new LimitError("out-of-memory", "the results do not fit in the program's memory", { cause });
  }
}

function joined(chunks: Uint8Array<ArrayBuffer>[]): Uint8Array<ArrayBuffer> {
  if (chunks.length === 1 && chunks[0]) return chunks[0];
  const whole = new Uint8Array(chunks.reduce((length, chunk) => length + chunk.length, 0));
  let at = 0;
  for (const chunk of chunks) {
    whole.set(chunk, at);
    at += chunk.length;
  }
  return whole;
}

/** The `Data` of `bytes`, which are all of their buffer. */
function dataOf(bytes: Uint8Array<ArrayBuffer>, dtype: DType): unknown {
  if (typeof dtype !== "string") {
    const { size, offsets } = layoutOf(dtype);
    return mapMembers(dtype, (member, index) =>
      dataOf(column(bytes, size, offsets[index] ?? 0, layoutOf(member).size), member),
    );
  }
  const [scalar] = componentsOf(dtype);
  if (scalar !== "f16" && scalar !== "bf16") return new TYPED_ARRAYS[scalar](bytes.buffer);
  const bits = new Uint16Array(bytes.buffer);
  return inParts(new Float32Array(bits.length), (start, end) => widen(bits.subarray(start, end), scalar === "bf16"));
}

function column(bytes: Uint8Array, stride: number, offset: number, size: number): Uint8Array<ArrayBuffer> {
  const taken = new Uint8Array((bytes.length / stride) * size);
  for (let from = offset, to = 0; to < taken.length; from += stride) {
    for (let byte = 0; byte < size; byte++) taken[to++] = bytes[from + byte] as number;
  }
  return taken;
}

/** The `Item` of `data` that has one element. */
export function itemOf(data: unknown, dtype: DType): unknown {
  if (typeof dtype !== "string")
    return mapMembers(dtype, (member, _, key) => itemOf((data as Record<string, unknown>)[key], member));
  const [scalar] = componentsOf(dtype);
  const items = Array.from(data as ArrayLike<unknown>, (value) => (scalar === "bool" ? value !== 0 : value));
  if (items.length === 0)
    throw new ArgumentError("invalid-shape", "item needs one element, and the length on the device is 0");
  return dtype === scalar ? items[0] : items;
}
