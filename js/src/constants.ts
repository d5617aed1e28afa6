// Values that users' WGSL knows by name.

import { anything, type Check, isList, isPlain, recordOf, refuse } from "./checks.js";
import { elementOf, scalarOf } from "./data.js";
import type { ConstantDescriptor } from "./descriptors.js";
import {
  componentsOf,
  type DType,
  type Scalar,
  TYPED_ARRAYS,
  type TypedArrays,
  type Vector,
  widened,
} from "./dtypes.js";

type Side = 2 | 3 | 4;
type Numbers = number | bigint | Date | ArrayLike<number | bigint>;

/**
 * A value for your WGSL. A number is an `f32`, a bigint an `i64`, and a `Date` the `f64` of its milliseconds. Two to four
 * values are a vector, more are an array, and an array of columns is a matrix. A typed array has its own type, and so has an
 * object that names one, such as `{ u32: 7 }` or `{ mat4x4: camera.elements }`.
 */
export type Constant =
  | number
  | bigint
  | boolean
  | Date
  | TypedArrays[Scalar]
  | readonly number[]
  | readonly ArrayLike<number>[]
  | { [Type in Scalar | `mat${Side}x${Side}`]?: Numbers };

const MATRIX = /^mat([2-4])x([2-4])$/;
const FORMS =
  "a number, a bigint, a boolean, a Date, an array with values, or an object such as { u32: 7 } or { mat4x4: numbers }";

function columnsJoined(value: unknown): unknown {
  return Array.isArray(value) && value.every(isList) ? value.flatMap((column) => Array.from(column)) : value;
}

/** The scalar or the matrix that a value has if it names none. */
function typeOf(value: unknown): string | undefined {
  if (!Array.isArray(value)) {
    const primitives: Record<string, Scalar> = { number: "f32", bigint: "i64", boolean: "bool" };
    return value instanceof Date ? "f64" : (scalarOf(value) ?? primitives[typeof value]);
  }
  const [first] = value;
  if (!isList(first)) return typeOf(first);
  return value.every((column) => column?.length === first.length) ? `mat${value.length}x${first.length}` : undefined;
}

function constantOf(name: string, given: unknown): ConstantDescriptor {
  const entries = isPlain(given) ? Object.entries(given) : [];
  const [type = "", nested] = entries.length === 1 && entries[0] ? entries[0] : [typeOf(given), given];
  const [value, [, columns, rows] = []] = [columnsJoined(nested), MATRIX.exec(type) ?? undefined];
  const length = columns ? Number(columns) * Number(rows) : isList(value) ? value.length : 1;
  if (length === 0 || (columns ? !isList(value) : !Object.hasOwn(TYPED_ARRAYS, type)))
    refuse(`the constant ${name}`, FORMS, given);
  const dtype = ((columns ? "f32" : type) + (length > 1 ? `x${length}` : "")) as DType;
  return { name, dtype, bytes: elementOf(value, dtype, name), ...(columns && { matrix: `${type}f` }) };
}

/** A new `value` for a constant, in the type that it was `declared` with unless the value has its own. @internal */
export function constantLike(
  declared: ConstantDescriptor | undefined,
  name: string,
  value: unknown,
): ConstantDescriptor {
  if (declared?.encode) return { ...declared, bytes: declared.encode(value) };
  const numbers = columnsJoined(value);
  const length = Array.isArray(numbers) ? numbers.length : 1;
  const named = isPlain(value) ? Object.keys(value)[0] : typeOf(value);
  if (declared?.matrix && MATRIX.test(named ?? "") && `${named}f` !== declared.matrix)
    refuse(`the constant ${name}`, `a ${declared.matrix}`, value);
  const fits = declared && componentsOf(declared.dtype as Vector)[1] === length;
  if (!fits || scalarOf(value) || isPlain(value)) return constantOf(name, value);
  return { ...declared, bytes: elementOf(numbers, declared.dtype, name) };
}

/** @internal */
export const constants: Check<ConstantDescriptor[]> = (value, name) =>
  Object.entries(recordOf(anything)(value, name)).map(([key, each]) => constantOf(key, each));

function wgslTypeOf(dtype: Scalar | Vector): string {
  const [scalar, length] = componentsOf(widened(dtype) as Vector);
  const item = scalar.endsWith("64") ? `wycl_${scalar}` : scalar;
  return length === 1 ? item : length <= 4 && item === scalar ? `vec${length}<${item}>` : `array<${item}, ${length}>`;
}

/**
 * The library gives a body its constants as local values, and knows no matrices. So a statement makes each matrix of its
 * numbers, and copies what the `functions` mention to a variable that they can see. @internal
 */
export function declarations(given: { constants?: ConstantDescriptor[]; functions?: string }) {
  let functions = given.functions ?? "";
  // A name that is called is a function's, such as the built-in `step`.
  const mentioned = new Set(functions.match(/\b\w+\b(?!\s*\()/g));
  const constants = (given.constants ?? []).map((constant) => {
    const { name, matrix } = constant;
    const [dtype, spelling, isShared] = [constant.dtype as Vector, `${name}_as_given`, mentioned.has(name)];
    if (!matrix && !isShared) return constant;
    const numbers = () => Array.from({ length: componentsOf(dtype)[1] }, (_, index) => `${spelling}[${index}]`);
    const value = matrix ? `${matrix}(${numbers()})` : spelling;
    if (isShared) functions += `\nvar<private> ${name}: ${matrix ?? wgslTypeOf(dtype)};`;
    return { ...constant, spelling, statement: `${isShared ? "" : "let "}${name} = ${value}; ` };
  });
  return { constants, functions };
}
