/// <reference lib="esnext.disposable" preserve="true" />

import { GpuArray, type Input } from "./array.js";
import { Call, MultiCall } from "./call.js";
import {
  shape as checkShape,
  count,
  has,
  isPlain,
  listOf,
  optionsOf,
  recordOf,
  refuse,
  sizeOf,
  wide,
  word,
} from "./checks.js";
import { bytesOf, checkLength, refuseRoundedIntegers, scalarOf } from "./data.js";
import { checkDType, type DType, layoutOf, nameOf, type Scalar, type TypedArrays } from "./dtypes.js";
import type { Shape } from "./elements.js";
import { ArgumentError } from "./errors.js";
import { mapOf } from "./maps.js";
import { type DTypesOf, type SourceOf, sourceIn } from "./operands.js";
import { type ExpressionOptions, optionsFor } from "./options.js";
import { joined, type Plan } from "./plan.js";
import { Random } from "./random.js";
import { Session } from "./session.js";
import { Expression } from "./source.js";

export interface WrapOptions<D extends DType> {
  dtype: D;
  /** By default it is one axis, of all elements that fit. */
  shape?: Shape;
  /** Where the first element lies. */
  byteOffset?: number;
  /** The bytes from one element to the next, as for interleaved vertices, or 16 for WGSL's `array<vec3f>`. */
  byteStride?: number;
}

export interface TextureOptions<D extends DType> {
  /** The dtype that you expect, which is checked. */
  dtype?: D;
  mipLevel?: number;
  layer?: number;
}

type Plain = Exclude<Scalar, "bool" | "f16" | "bf16">;
type Tagged<Values> = Values extends { [Symbol.toStringTag]: infer Tag } ? Tag : never;
/** The dtype that data has by default. */
type DTypeOf<Values> = [Tagged<Values>] extends [never]
  ? Values extends readonly unknown[]
    ? "f32"
    : DType
  : Tagged<Values> extends "Float16Array"
    ? "f16"
    : Tagged<Values> extends "Uint8ClampedArray"
      ? "u8"
      : { [S in Plain]: Tagged<Values> extends Tagged<TypedArrays[S]> ? S : never }[Plain];

/** wycl on one `GPUDevice`. Work on anything that you can reach is submitted at once, and so in order with your own. */
export class Gpu {
  readonly #session: Session;
  readonly #ownsDevice: boolean;
  readonly device: GPUDevice;

  /** @internal */
  constructor(device: GPUDevice, ownsDevice = false) {
    this.#session = new Session(device, { GpuArray, Expression, Call, MultiCall });
    [this.device, this.#ownsDevice] = [device, ownsDevice];
  }

  #zeros(dtype: DType, shape: number[]): GpuArray {
    return this.#session.newArray(this.#session.use((native) => native.zeros(dtype, shape)));
  }

  /** Uploads `data`. By default, it has one axis and the dtype of its typed array, or `f32` for plain numbers. */
  array<Values extends Input, const D extends DType = DTypeOf<Values>>(
    data: Values,
    options?: { dtype?: D; shape?: Shape },
  ): GpuArray<NoInfer<D>> {
    const given = optionsOf("array", options, { dtype: checkDType, shape: checkShape });
    const isRaw = data instanceof ArrayBuffer || data instanceof DataView;
    const dtype = given.dtype ?? scalarOf(data) ?? (isRaw ? checkDType(undefined, "the dtype of raw bytes") : "f32");
    if (given.dtype === undefined && Array.isArray(data)) refuseRoundedIntegers(data);
    const bytes = bytesOf(data, dtype, "data");
    const shape = given.shape ?? [Math.ceil(bytes.length / layoutOf(dtype).size)];
    checkLength(bytes, dtype, sizeOf(shape), "the data");
    const array = this.#zeros(dtype, shape);
    array.write(new DataView(bytes.buffer, bytes.byteOffset, bytes.length));
    return array as never;
  }

  /** Makes an array of zeros, whose dtype is `f32` by default. */
  zeros<const D extends DType = "f32">(shape: Shape, options?: { dtype?: D }): GpuArray<NoInfer<D>> {
    const { dtype = "f32" } = optionsOf("zeros", options, { dtype: checkDType });
    return this.#zeros(dtype, checkShape(shape, "the shape")) as never;
  }

  /** Uses your buffer as an array, with no copy. It needs only the `STORAGE` usage, and stays yours to destroy. */
  wrap<const D extends DType>(buffer: GPUBuffer, options: WrapOptions<D>): GpuArray<D> {
    if (!has(buffer, "mapAsync")) refuse("the buffer", "a GPUBuffer", buffer, "invalid-buffer");
    const given = optionsOf("wrap", options, {
      dtype: checkDType,
      shape: checkShape,
      byteOffset: count,
      byteStride: count,
    });
    const [dtype, { byteOffset = 0, byteStride }] = [checkDType(given.dtype, "dtype"), given];
    const { size } = layoutOf(dtype);
    const shape = given.shape ?? [
      Math.max(0, Math.floor((buffer.size - byteOffset - size) / (byteStride || size)) + 1),
    ];
    return this.#session.newArray(
      this.#session.use((native) => native.wrap(buffer, dtype, shape, byteOffset, byteStride)),
    ) as never;
  }

  /**
   * Uses your 2d texture as an array of shape `[height, width]` that can only be read. Its dtype is what a shader would
   * load: `f32`, `u32` or `i32` for one channel, and a vector such as `f32x4` for several.
   */
  texture<const D extends DType = DType>(texture: GPUTexture, options?: TextureOptions<D>): GpuArray<NoInfer<D>> {
    if (!has(texture, "createView")) refuse("the texture", "a GPUTexture", texture, "invalid-texture");
    const {
      dtype,
      mipLevel = 0,
      layer = 0,
    } = optionsOf("texture", options, { dtype: checkDType, mipLevel: word, layer: word });
    const array = this.#session.newArray({
      ...this.#session.use((native) => native.texture(texture, mipLevel, layer)),
      isTexture: true,
    });
    if (dtype === undefined || dtype === array.dtype) return array as never;
    array.destroy();
    throw new ArgumentError(
      "invalid-dtype",
      `the format ${texture.format} gives ${nameOf(array.dtype)}, and not ${nameOf(dtype)}`,
    );
  }

  /** The numbers 0, 1, 2… in row-major order, as `u32` by default. They take no memory. */
  iota<const D extends Scalar = "u32">(shape: Shape, options?: { dtype?: D }): Expression<NoInfer<D>> {
    const { dtype = "u32" } = optionsOf("iota", options, { dtype: checkDType });
    return new Expression(this.#session.node({ kind: "iota", dtype, shape: checkShape(shape, "the shape") }));
  }

  /** The results of `wgsl`, which are `f32` by default, for the elements of the named `inputs`. */
  expression<const D extends DType = "f32">(wgsl: string, options?: ExpressionOptions<D>): Expression<NoInfer<D>> {
    return new Expression(mapOf(this.#session, wgsl, optionsFor(this.#session, "expression", "expression", options)));
  }

  /** The random numbers of `seed`. The same seed gives the same numbers on every device. */
  random(seed: number | bigint): Random {
    return new Random(this.#session, [wide(seed, "the seed")]);
  }

  /**
   * Gives an object or an array of sources one ending, whose results come in the same form. The sources may have any shapes,
   * and what several are made of is computed once.
   */
  together<const Sources extends Record<string, SourceOf> | readonly SourceOf[]>(
    sources: Sources,
  ): MultiCall<DTypesOf<Sources>> {
    const [check, name] = [sourceIn(this.#session), "sources"];
    const nodes = (Array.isArray(sources) ? listOf(check) : recordOf(check))(sources, name);
    const [source, ...others] = Object.values(nodes);
    if (!source) refuse(name, "one source or more", sources);
    const node = this.#session.node({ kind: "call", verb: "together", source, others });
    return new MultiCall(node, isPlain(sources) ? Object.keys(sources) : undefined);
  }

  /** Makes one plan that runs `plans` in order, in one pass. From then on it has its own constants. */
  join(plans: readonly Plan[]): Plan {
    return joined(this.#session, plans);
  }

  /**
   * Resolves once all work has ended. It rejects if the device is lost, or with the first late error of a
   * `writeTo` or a plan's `run` since it was last called. `read` needs no such wait.
   */
  finish(): Promise<void> {
    return this.#session.wait((native) => native.finish());
  }

  /** Gives up all arrays and plans. It destroys the device too, if `open` made that. */
  destroy(): void {
    this.#session.destroy();
    if (this.#ownsDevice) this.device.destroy();
  }

  [Symbol.dispose](): void {
    this.destroy();
  }
}
