// The plain objects that the WebAssembly reads and makes. The crate `wycl-js` is their other side.

import type { DType } from "./dtypes.js";

/** Memory or a plan in the WebAssembly. The id is gone once it is released. */
export interface Handle {
  id: number | undefined;
}

/** In bytes. */
export interface Layout {
  offset: number;
  shape: number[];
  strides: number[];
}

export interface ArrayDescriptor {
  memory: Handle;
  dtype: DType;
  layout: Layout;
  isTexture?: boolean;
  length?: { count: ArrayDescriptor; axis: number; isSelected?: boolean } | undefined;
}

export interface ConstantDescriptor {
  name: string;
  dtype: DType;
  bytes: Uint8Array;
  /** The WGSL type of a matrix, which is given as its numbers. */
  matrix?: string;
  /** The WGSL that makes the name of the bytes, which it knows by their `spelling`. */
  statement?: string;
  spelling?: string;
  /** The bytes of another value, where those are not just its elements. */
  encode?: (value: unknown) => Uint8Array;
}

/** Anything that has a slot. Its other members are its arguments, among which its parts are nodes. */
export interface StepDescriptor {
  kind: "array" | "data" | "iota" | "map" | "changed" | "length" | "output" | "draws" | "call";
  [argument: string]: unknown;
}

export interface OutputDescriptor {
  dtype: DType;
  shape: readonly number[];
  hasLength: boolean;
}
