// The nodes of expressions.

import { text } from "./checks.js";
import { declarations } from "./constants.js";
import type { ConstantDescriptor } from "./descriptors.js";
import type { DType } from "./dtypes.js";
import { ArgumentError } from "./errors.js";
import type { Node } from "./node.js";
import type { Session } from "./session.js";

export interface MapParts {
  dtype?: DType;
  shape?: readonly number[];
  inputs?: Record<string, Node>;
  tables?: Record<string, Node>;
  constants?: ConstantDescriptor[];
  functions?: string;
  coordinates?: string;
}

export function mapOf(session: Session, wgsl: unknown, parts: MapParts): Node {
  const { dtype = "f32", shape = [], inputs = {}, tables = {}, coordinates } = parts;
  const body = text(wgsl, "the WGSL");
  return session.node({ kind: "map", body, dtype, shape, inputs, tables, coordinates, ...declarations(parts) });
}

/** The map that knows each element of `source` as `x`. */
export function mapOver(source: Node, wgsl: unknown, parts: MapParts): Node {
  if (parts.inputs?.x)
    throw new ArgumentError(
      "invalid-argument",
      "the WGSL knows its own element as x, so no other input can have that name",
    );
  return mapOf(source.session, wgsl, { ...parts, inputs: { x: source, ...parts.inputs } });
}

/** The bools of each condition about `source`. Those in WGSL can use the other `parts`. */
export function conditionsOn(source: Node, conditions: (string | Node)[], parts: MapParts): Node[] {
  const { inputs, tables, constants, functions } = parts;
  const own = { dtype: "bool", inputs, tables, constants, functions } as const;
  return conditions.map((condition) => (typeof condition === "string" ? mapOver(source, condition, own) : condition));
}
