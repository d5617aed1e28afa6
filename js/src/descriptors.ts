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
}

/** With no body, it is an iota. */
export interface ExpressionDescriptor {
  body?: string;
  dtype: DType;
  shape: readonly number[];
  inputs?: Record<string, SourceDescriptor>;
  tables?: Record<string, ArrayDescriptor>;
  constants?: ConstantDescriptor[];
  functions?: string;
  coordinates?: string;
}

export type SourceDescriptor = ArrayDescriptor | ExpressionDescriptor;

/** Its other members are the options of its verb. */
export interface CallDescriptor {
  verb:
    | "copy"
    | "reduce"
    | "scan"
    | "select"
    | "partition"
    | "runs"
    | "sort"
    | "top"
    | "quantile"
    | "unique"
    | "byKey"
    | "byRuns"
    | "histogram";
  source: SourceDescriptor;
}

export interface OutputDescriptor {
  dtype: DType;
  shape: number[];
}
