// What the verbs ask of their arguments. The classes themselves would not do as types, since TypeScript takes a
// `GpuArray<"u32">` for no `GpuArray<"u32" | "i32">`.

import { type Check, isList, refuse } from "./checks.js";
import { bytesOf, checkLength, elementOf, scalarOf } from "./data.js";
import { type AsDType, type DType, INTEGERS, type Integer, layoutOf, nameOf, TYPED_ARRAYS } from "./dtypes.js";
import { ArgumentError } from "./errors.js";
import { mapOf } from "./maps.js";
import { type Node, nodeBehind } from "./node.js";
import type { Session } from "./session.js";

/** An array, an expression or a call whose dtype is one of `D`. */
export interface SourceOf<D extends DType = DType> {
  readonly dtype: D;
  readonly size: number;
}

/** A `GpuArray` whose dtype is one of `D`. */
export interface ArrayOf<D extends DType = DType> extends SourceOf<D> {
  readonly byteOffset: number;
}

/** One element. A vector may have a value for each component, and a tuple or a struct is given as its bytes. */
export type Element = number | bigint | boolean | Date | ArrayLike<number | bigint | boolean> | ArrayBuffer | DataView;
/** A source, or values from JavaScript that are converted to its dtype: one, or an array with one axis. */
export type Values<D extends DType> =
  SourceOf<D> | number | bigint | boolean | Date | ArrayLike<number | bigint | boolean | Date>;
export type Integers = SourceOf<Integer> | number | ArrayLike<number | bigint>;
/** A source, or several that are the parts of each key. */
export type Keys = SourceOf | readonly SourceOf[];
export type DTypesOf<Sources> = {
  readonly [Name in keyof Sources]: Sources[Name] extends SourceOf<infer D> ? D : never;
};
export type KeyOf<K> = K extends SourceOf<infer D> ? D : AsDType<DTypesOf<K>>;

const WANTED = "a source: a GpuArray, an Expression or a Call (gpu.array uploads)";

/** @internal */
export function sourceIn(session: Session): Check<Node> {
  return (value, name) => {
    const hasSeveral = typeof value === "object" && value !== null && "dtypes" in value;
    const node = nodeBehind(value) ?? refuse(name, hasSeveral ? "one of that call's results" : WANTED, value);
    session.checkOwns(node, name);
    return node;
  };
}

/** @internal */
export function arrayIn(session: Session): Check<Node> {
  return (value, name) =>
    nodeBehind(value)?.descriptor.kind === "array"
      ? sourceIn(session)(value, name)
      : refuse(name, "a GpuArray (gpu.array uploads, and run() gives one)", value);
}

/** The same check, for only some `dtypes`. @internal */
export function having(check: Check<Node>, dtypes: readonly DType[]): Check<Node> {
  return (value, name) => ofDType(check(value, name), dtypes, name);
}

/** @internal */
export function ofDType(node: Node, dtypes: readonly DType[], name: string): Node {
  const wanted = dtypes.map(nameOf);
  if (wanted.includes(nameOf(node.dtype))) return node;
  throw new ArgumentError(
    "invalid-dtype",
    `${name} must have the dtype ${wanted.join(" or ")}, and not ${nameOf(node.dtype)}`,
  );
}

/** @internal */
export function ofScalars(node: Node, taker: string): Node {
  if (typeof node.dtype === "string" && node.dtype in TYPED_ARRAYS) return node;
  const advice = "make those with `member`, or with `map` and a scalar as its option dtype";
  throw new ArgumentError("invalid-dtype", `${taker} takes scalars; ${advice}`);
}

/** Checks for `Values`. Several sources are zipped. @internal */
export function valuesIn(session: Session, dtype: DType): Check<Node> {
  return (value, name) => {
    const isSource = (own: unknown) => typeof own === "object" && !isList(own) && !(own instanceof Date);
    if (isSource(value) || (Array.isArray(value) && nodeBehind(value[0])))
      return having(keysIn(session), [dtype])(value, name);
    if (!isList(value)) return session.node({ kind: "data", dtype, shape: [], bytes: elementOf(value, dtype, name) });
    const bytes = bytesOf(value, dtype, name).slice();
    const length = Math.ceil(bytes.length / layoutOf(dtype).size);
    checkLength(bytes, dtype, length, name);
    return session.node({ kind: "data", dtype, shape: [length], bytes });
  };
}

/** A condition can use WGSL's operators only on the narrower. */
function integerFor(values: unknown): Integer {
  return [values].flat().every((value) => typeof value === "number" && Math.abs(value) < 2 ** 31) ? "i32" : "i64";
}

/** @internal */
export function integersIn(session: Session): Check<Node> {
  return (value, name) => {
    const check =
      typeof value === "object" && !isList(value)
        ? sourceIn(session)
        : valuesIn(session, scalarOf(value) ?? integerFor(value));
    return having(check, INTEGERS)(value, name);
  };
}

/** @internal */
export function keysIn(session: Session): Check<Node> {
  const source = sourceIn(session);
  return (value, name) =>
    Array.isArray(value) && nodeBehind(value[0])
      ? zipped(Array.from(value, (part, index) => source(part, `${name}[${index}]`)))
      : source(value, name);
}

/** @internal */
export function zipped(members: Node[]): Node {
  const inputs = Object.fromEntries(members.map((member, index) => [`zipped_${index}`, member]));
  const dtype = members.map(({ dtype }) => dtype);
  return mapOf((members[0] as Node).session, `Value(${Object.keys(inputs)})`, { dtype, inputs });
}
