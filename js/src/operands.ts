// What the verbs ask of their arguments. The classes themselves would not do, since TypeScript takes a
// `GpuArray<"u32">` for no `GpuArray<"u32" | "i32">`.

import type { DType } from "./dtypes.js";

/** A `GpuArray` or an `Expression` whose dtype is one of `D`. */
export interface SourceOf<D extends DType = DType> {
  readonly dtype: D;
  /** A `Call` has no size, and so is refused. */
  readonly size: number;
}

/** A `GpuArray` whose dtype is one of `D`. */
export interface ArrayOf<D extends DType = DType> extends SourceOf<D> {
  readonly byteOffset: number;
}
