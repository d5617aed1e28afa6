/// <reference lib="esnext.disposable" preserve="true" />

import { Session as Native } from "../generated/wycl_js.js";
import * as check from "./checks.js";
import { arrived, bytesOf, checkLength } from "./data.js";
import type { ArrayDescriptor, Handle } from "./descriptors.js";
import {
  type AnyDType,
  type AsDType,
  componentsOf,
  type Data,
  type DType,
  layoutOf,
  nameOf,
  type Scalar,
} from "./dtypes.js";
import { ArgumentError } from "./errors.js";
import type { ArrayOf } from "./operands.js";
import { having, type Session } from "./session.js";
import { Source } from "./source.js";

/**
 * Numbers are converted to the dtype, and must fit an integer one. An `ArrayBuffer` or a `DataView` has the elements' bytes,
 * and a `Uint16Array` the bits of an `f16` or a `bf16`.
 */
export type Input = ArrayLike<number | bigint | boolean> | ArrayBuffer | DataView;

export interface SliceOptions {
  /** It is 0 by default. */
  axis?: number;
  /** As in `Array.prototype.slice`: a negative place counts from the end, and one past an end is cut to it. */
  start?: number;
  end?: number;
  /** Takes only every so many. */
  step?: number;
}

type MemberName<D> = D extends string | readonly unknown[] ? number : keyof D;
type Member<D, Name> = AsDType<
  D extends `${infer S extends Scalar}x${number}` ? S : Name extends keyof D ? D[Name] : never
>;

const step = check.integerIn(1, Number.MAX_SAFE_INTEGER, "a positive integer (reverse turns an axis round)");

/** NumPy also takes a shape as several arguments, which JavaScript would drop without a word. */
function onlyArgument(caller: string, first: unknown, others: unknown[]): unknown {
  if (others.length === 0) return first;
  throw new ArgumentError("invalid-shape", `${caller} takes the shape as one array, as in ${caller}([2, 3])`);
}

/** Elements in a `GPUBuffer` or a `GPUTexture`. Its views share that memory, and copy nothing. */
export class GpuArray<D extends DType = AnyDType> extends Source<D> {
  readonly #session: Session;
  readonly #array: ArrayDescriptor;
  /** A view owns nothing. */
  readonly #owned: Handle[];

  /** @internal */
  constructor(session: Session, array: ArrayDescriptor, owned: Handle[] = []) {
    super(session, array, array.layout.shape);
    [this.#session, this.#array, this.#owned] = [session, array, owned];
  }

  /**
   * The buffer that holds the elements, with all earlier work on it submitted. One that wycl made can be a storage,
   * uniform, vertex, index or indirect buffer, and be copied both ways. It may be longer than the array, and it
   * outlives `destroy`.
   */
  get buffer(): GPUBuffer {
    this.#checkIsBuffer("has no buffer; copy().run() makes one");
    return this.#session.use((native) => native.lend(this.#array));
  }

  /** Where the first element lies in the buffer. */
  get byteOffset(): number {
    return this.#array.layout.offset;
  }

  /** For each axis, the bytes from one element to the next. */
  get byteStrides(): readonly number[] {
    return [...this.#array.layout.strides];
  }

  /** The one `u32` that holds its length on the device, if it has such a length. */
  get count(): GpuArray<"u32"> | undefined {
    return this.#array.length && new GpuArray(this.#session, this.#array.length.count);
  }

  override async read(): Promise<Data<D>> {
    if (this.#array.length) return super.read();
    return arrived(await this.#session.wait((native) => native.readArray(this.#array)), this.dtype) as Data<D>;
  }

  /** Overwrites all elements of the shape, in row-major order. Earlier work still sees the old ones. */
  write(data: Input): void {
    this.#checkIsBuffer("can only be read");
    const bytes = bytesOf(data, this.dtype, "data");
    checkLength(bytes, this.dtype, this.size, "the data");
    this.#session.use((native) => native.write(this.#array, bytes));
  }

  #view(change: string, numbers: number[]): GpuArray<D> {
    if (this.#array.length) {
      throw new ArgumentError(
        "invalid-shape",
        "an array with a length on the device has no such view; take it of whole(), and then call first",
      );
    }
    return new GpuArray(this.#session, {
      ...this.#array,
      layout: this.#session.use((native) => native.view(this.#array, change, numbers)),
    });
  }

  #checkIsBuffer(otherwise: string): void {
    if (this.#array.isTexture) throw new ArgumentError("invalid-texture", `a texture ${otherwise}`);
  }

  #resolved(axis: number): number {
    return this.#session.use(() => Native.axis(axis, this.shape.length));
  }

  /**
   * The same elements under another shape, in which one length may be -1 for whatever is left. If their strides do not
   * allow that, call `copy().run()` first.
   */
  reshape(shape: number | readonly number[], ...none: never[]): GpuArray<D> {
    const given = check.oneOrMany((length) => length)(onlyArgument("reshape", shape, none), "the shape");
    const open = given.indexOf(-1);
    const lengths = check.shape(
      given.map((length, axis) => (axis === open ? 1 : length)),
      "the shape",
    );
    if (open >= 0) lengths[open] = Math.ceil(this.size / (check.sizeOf(lengths) || 1));
    return this.#view("reshape", lengths);
  }

  /** The axes in the given order, or by default backwards. */
  transpose(axes?: readonly number[]): GpuArray<D> {
    return this.#view(
      "permute",
      axes === undefined ? [...this.shape.keys()].reverse() : check.listOf(check.axis)(axes, "axes"),
    );
  }

  /** The elements repeated to fill `shape`, by NumPy's rules. */
  broadcast(shape: number | readonly number[], ...none: never[]): GpuArray<D> {
    return this.#view("broadcast", check.shape(onlyArgument("broadcast", shape, none), "the shape"));
  }

  /** Part of one axis. */
  slice(options: SliceOptions): GpuArray<D> {
    const given = check.optionsOf("slice", options, {
      axis: check.axis,
      start: check.integer,
      end: check.integer,
      step,
    });
    const axis = this.#resolved(given.axis ?? 0);
    const length = this.shape[axis] as number;
    const place = (at: number) => (at < 0 ? Math.max(length + at, 0) : Math.min(at, length));
    const start = place(given.start ?? 0);
    return this.#view("slice", [axis, start, Math.max(start, place(given.end ?? length)), given.step ?? 1]);
  }

  /** One axis backwards, which is 0 by default. */
  reverse(options?: { axis?: number }): GpuArray<D> {
    const resolved = this.#resolved(check.optionsOf("reverse", options, { axis: check.axis }).axis ?? 0);
    return this.#view("slice", [resolved, 0, this.shape[resolved] as number, -1]);
  }

  /** One field of each struct, or one member of each tuple or vector. */
  member<const Name extends MemberName<D>>(name: Name): GpuArray<Member<D, Name>> {
    this.#checkIsBuffer('has no members; map("x.r", { dtype: "f32" }) gives a channel');
    const { dtype, layout } = this.#array;
    const [scalar, components] = typeof dtype === "string" ? componentsOf(dtype) : [];
    const members: DType[] = scalar ? Array(scalar === dtype ? 0 : components).fill(scalar) : Object.values(dtype);
    const index = Object.keys(scalar ? members : dtype).indexOf(String(name));
    const member = members[index] ?? check.refuse("the member", `one that ${nameOf(dtype)} has`, name);
    const offset = layout.offset + (layoutOf(dtype).offsets[index] ?? index * layoutOf(member).size);
    return new GpuArray(this.#session, { ...this.#array, dtype: member, layout: { ...layout, offset } });
  }

  /**
   * The first elements along an axis, as many as `count` says whenever the work runs. Every verb takes such an array,
   * and `select`, `unique` and the other verbs that find a length write theirs to its `count`.
   */
  first(count: ArrayOf<"u32">, options?: { axis?: number }): GpuArray<D> {
    const { axis = 0 } = check.optionsOf("first", options, { axis: check.axis });
    const array = {
      ...this.#array,
      length: { count: having(this.#session.array, ["u32"])(count, "count"), axis: this.#resolved(axis) },
    };
    this.#session.use((native) => native.shapeOf(array));
    return new GpuArray(this.#session, array);
  }

  /** All elements of the shape, with no length on the device. */
  whole(): GpuArray<D> {
    return new GpuArray(this.#session, { ...this.#array, length: undefined });
  }

  /** Gives up the memory, for this array and its views. It does nothing to a view, or to your own buffer or texture. */
  destroy(): void {
    for (const memory of this.#owned) this.#session.release(memory, "release");
  }

  [Symbol.dispose](): void {
    this.destroy();
  }
}
