// Makes the calls of verbs from their checked options.

import type { Call, Results } from "../call.js";
import type { DType } from "../dtypes.js";
import { ArgumentError } from "../errors.js";
import { conditionsOn } from "../maps.js";
import type { Node } from "../node.js";

type Options = Record<string, unknown>;

/** The node of a `verb`, whose conditions know each element of `source` as `x`. */
export function step(source: Node, verb: string, options: Options): Node {
  const { where, axis, descending, inputs, tables, constants, functions, ...descriptor } = options;
  const conditions = (where ?? []) as (string | Node)[];
  const hasWgsl = options.hasWgsl || conditions.some((condition) => typeof condition === "string");
  if ((inputs ?? tables ?? constants ?? functions) !== undefined && !hasWgsl) {
    const message =
      "the options inputs, tables, constants and functions are for a condition in WGSL, and there is none";
    throw new ArgumentError("invalid-argument", message);
  }
  if (where) descriptor.masks = conditionsOn(source, conditions, options);
  if (axis !== undefined) descriptor[Array.isArray(axis) ? "axes" : "axis"] = axis;
  if (Array.isArray(descending))
    descriptor.descendingIn = descending.flatMap((descends, part) => (descends ? part : []));
  else descriptor.descending = descending;
  return source.session.node(Object.assign(descriptor, { kind: "call" as const, verb, source }));
}

export function call<D extends DType>(source: Node, verb: string, options: Options = {}): Call<D> {
  return new source.session.classes.Call(step(source, verb, options));
}

function outputNode(source: Node, index: number): Node {
  return source.session.node({ kind: "output", source, index });
}

export function output<D extends DType>(node: Node, index: number): Call<D> {
  return new node.session.classes.Call(outputNode(node, index));
}

/** The call `node`, with each of its outputs under its name. */
export function results<Outputs>(node: Node, names: (keyof Outputs & string)[]): Results<Outputs> {
  const { session } = node;
  const sources = names.map((_, index) => outputNode(node, index));
  // An ending of the call itself would leave out those that are only sources.
  const ended =
    node.outputs.length < names.length ? step(sources[0] as Node, "together", { others: sources.slice(1) }) : node;
  const named = names.map((name, index) => [name, new session.classes.Call(sources[index] as Node)]);
  return Object.assign(new session.classes.MultiCall(ended, names), Object.fromEntries(named));
}
