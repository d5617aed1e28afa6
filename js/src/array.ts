/// <reference lib="esnext.disposable" preserve="true" />

import * as check from "./checks.js";
import { arrived, bytesOf, checkLength } from "./data.js";
import type { ArrayDescriptor, Handle } from "./descriptors.js";
import { type AnyDType, type Data, type DType, layoutOf } from "./dtypes.js";
import type { Member, MemberName, Shape, SliceOptions } from "./elements.js";
import { ArgumentError } from "./errors.js";
import { Node } from "./node.js";
import { type ArrayOf, arrayIn, having } from "./operands.js";
import type { Session } from "./session.js";
import { Source } from "./source.js";
import { memberOf, resolvedAxis } from "./views.js";

/**
 * Numbers are converted to the dtype, and must fit an integer one. An `ArrayBuffer` or a `DataView` has the elements' bytes,
 * and a `Uint16Array` the bits of an `f16` or a `bf16`.
 */
export type Input = ArrayLike<number | bigint | boolean> | ArrayBuffer | DataView;

/** Elements in a `GPUBuffer` or a `GPUTexture`. Its views share that memory, and copy nothing. */
export class GpuArray<D extends DType = AnyDType> extends Source<D> {
  readonly #session: Session;
  readonly #array: ArrayDescriptor;
  /** A view owns nothing. */
  readonly #owned: Handle[];

  declare reshape: (shape: Shape) => GpuArray<D>;
  declare transpose: (axes?: readonly number[]) => GpuArray<D>;
  declare broadcast: (shape: Shape) => GpuArray<D>;
  declare slice: (options: SliceOptions) => GpuArray<D>;
  declare reverse: (options?: { axis?: number }) => GpuArray<D>;

  /** @internal */
  constructor(session: Session, array: ArrayDescriptor, owned: Handle[] = []) {
    const output = { dtype: array.dtype, shape: array.layout.shape, hasLength: Boolean(array.length) };
    super(new Node(session, { kind: "array", array }, [output]));
    this.#session = session;
    this.#array = array;
    this.#owned = owned;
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
  override get count(): GpuArray<"u32"> | undefined {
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

  /** @internal */
  override changed(change: string, numbers: number[]): GpuArray<D> {
    if (this.#array.length) {
      throw new ArgumentError(
        "invalid-shape",
        "an array with a length on the device has no such view; take it of copy(), or of whole() and then call first",
      );
    }
    return new GpuArray(this.#session, {
      ...this.#array,
      layout: this.#session.use((native) => native.view(this.#array, { change, numbers })),
    });
  }

  #checkIsBuffer(otherwise: string): void {
    if (this.#array.isTexture) throw new ArgumentError("invalid-texture", `a texture ${otherwise}`);
  }

  override member<const Name extends MemberName<D>>(name: Name): GpuArray<Member<D, Name>> {
    this.#checkIsBuffer('has no members; map("x.r", { dtype: "f32" }) gives a channel');
    const { dtype, layout } = this.#array;
    const [member, index] = memberOf(dtype, name);
    const offset = layout.offset + (layoutOf(dtype).offsets[index] ?? index * layoutOf(member).size);
    return new GpuArray(this.#session, { ...this.#array, dtype: member, layout: { ...layout, offset } });
  }

  /**
   * The first elements along an axis, as many as `count` says whenever the work runs. Every verb takes such an array,
   * and `select`, `unique` and the other verbs that find a length write theirs to its `count`.
   */
  first(count: ArrayOf<"u32">, options?: { axis?: number }): GpuArray<D> {
    const { axis = 0 } = check.optionsOf("first", options, { axis: check.axis });
    const word = having(arrayIn(this.#session), ["u32"])(count, "count").descriptor.array as ArrayDescriptor;
    const array = { ...this.#array, length: { count: word, axis: resolvedAxis(axis, this.shape) } };
    this.#session.node({ kind: "array", array });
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
