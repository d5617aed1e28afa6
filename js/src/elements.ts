import type { GpuArray } from "./array.js";
import { between } from "./between.js";
import type { Call } from "./call.js";
import * as check from "./checks.js";
import { itemOf } from "./data.js";
import {
  type AsDType,
  checkDType,
  type Data,
  type DType,
  FLOATS,
  INTEGERS,
  type Item,
  type Scalar,
  type Widened,
  widened,
} from "./dtypes.js";
import * as endings from "./endings.js";
import { ArgumentError } from "./errors.js";
import { mapOver } from "./maps.js";
import { HasNode, type Node } from "./node.js";
import { type ArrayOf, type DTypesOf, ofDType, type SourceOf, sourceIn, zipped } from "./operands.js";
import { type ExpressionOptions, optionsFor } from "./options.js";
import type { Plan } from "./plan.js";
import type { Expression, Source } from "./source.js";
import { memberOf, onlyArgument, resolvedAxis, resolvedShape, resolvedSlice } from "./views.js";

export type Shape = number | readonly number[];
/** Where results can go. A `GPUBuffer` takes them from its start, in row-major order. */
export type Place<D extends DType> = ArrayOf<D> | GPUBuffer;

export interface SliceOptions {
  /** It is 0 by default. */
  axis?: number;
  /** As in `Array.prototype.slice`: a negative place counts from the end, and one past an end is cut to it. */
  start?: number;
  end?: number;
  /** Takes only every so many. */
  step?: number;
}

export type MemberName<D> = D extends string | readonly unknown[] ? number : keyof D;
export type Member<D, Name> = AsDType<
  D extends `${infer S extends Scalar}x${number}` ? S : Name extends keyof D ? D[Name] : never
>;

/** The part of a `Source` that is no verb: its endings, its maps and its views. */
export abstract class Elements<D extends DType> extends HasNode {
  readonly #node: Node;
  readonly dtype: D;
  /** A length on the device may leave less of it in use. */
  readonly shape: readonly number[];
  /** The number of elements in the shape. */
  readonly size: number;

  /** @internal */
  constructor(node: Node) {
    super(node);
    this.#node = node;
    this.dtype = checkDType(node.dtype, "dtype") as D;
    this.shape = Object.freeze([...node.shape]);
    this.size = check.sizeOf(node.shape);
  }

  /** Brings the elements to JavaScript, in row-major order, up to any length on the device. */
  async read(): Promise<Data<D>> {
    return (await endings.read(this.#node))[0] as Data<D>;
  }

  /** Brings the only element to JavaScript. */
  async item(): Promise<Item<D>> {
    if (this.size !== 1)
      throw new ArgumentError(
        "invalid-shape",
        `item needs one element, and the shape is [${this.shape.join(", ")}]; use read`,
      );
    return itemOf(await this.read(), this.dtype) as Item<D>;
  }

  /** Puts the elements in a new array on the device. Nothing is waited for. */
  run(): GpuArray<D> {
    return endings.run(this.#node)[0] as never;
  }

  /** Puts the elements in your array or buffer, which may be an input. Nothing is waited for. */
  writeTo(output: Place<D>): void {
    endings.writeTo(this.#node, [["the output", output]]);
  }

  /** Makes a plan that does what `writeTo` does. */
  prepare(output: Place<D>): Plan {
    return endings.prepare(this.#node, [["the output", output]]);
  }

  /**
   * Resolves once the shaders for `read` and `run`, or for `writeTo(output)`, have compiled in the background. It runs
   * nothing, and rejects if your WGSL is wrong.
   */
  ready(output?: Place<D>): Promise<void> {
    return endings.ready(this.#node, output === undefined ? undefined : [["the output", output]]);
  }

  /** The one `u32` that is its length on the device, if it has such a length. */
  get count(): Source<"u32"> | undefined {
    const source = this.#node;
    return source.outputs[0]?.hasLength
      ? this.#expression<"u32">(source.session.node({ kind: "length", source }))
      : undefined;
  }

  /** The same elements as a call, whose `run` stores them in row-major order. */
  copy(): Call<D> {
    return new this.#node.session.classes.Call(this.#node);
  }

  #expression<Output extends DType>(node: Node): Expression<Output> {
    return new node.session.classes.Expression(node);
  }

  /**
   * The results of `wgsl` for each element `x`. They are computed inside the verb that reads them, and take no memory.
   * By default they have the type that WGSL sees `x` as, which has at least 32 bits.
   */
  map<const Output extends DType = Widened<D>>(
    wgsl: string,
    options?: ExpressionOptions<Output>,
  ): Expression<NoInfer<Output>> {
    const parts = optionsFor(this.#node.session, "expression", "map", options);
    return this.#expression(mapOver(this.#node, wgsl, { dtype: widened(this.dtype), ...parts }));
  }

  /** Tuples of an element of this source and one of each other, which broadcast together. WGSL knows them as `_0`, `_1`… */
  zip<const Others extends readonly SourceOf[]>(
    ...others: Others
  ): Expression<AsDType<readonly [D, ...DTypesOf<Others>]>> {
    const source = sourceIn(this.#node.session);
    const members = (others.length > 0 ? others : [undefined]).map((other) => source(other, "the other source"));
    return this.#expression(zipped([this.#node, ...members]));
  }

  /**
   * Whether `low <= x && x < high`, exactly as JavaScript would say, for numbers of any dtype. With a `name`, a plan can
   * set another range, as in `plan.set(name, [low, high])`.
   */
  between(low: number | bigint | Date, high: number | bigint | Date, options?: { name?: string }): Expression<"bool"> {
    const { name } = check.optionsOf("between", options, { name: check.text });
    const source = ofDType(this.#node, [...FLOATS, ...INTEGERS], "the source of between");
    return this.#expression(between(source, [low, high], name));
  }

  /** @internal */
  changed(change: string, numbers: number[]): Source<D> {
    return this.#expression(this.#node.session.node({ kind: "changed", source: this.#node, change, numbers }));
  }

  /**
   * The same elements under another shape, in which one length may be -1 for whatever is left. If an array's strides do not
   * allow that, call `copy()` first.
   */
  reshape(shape: Shape, ...none: never[]): Source<D> {
    return this.changed("reshape", resolvedShape(onlyArgument("reshape", shape, none), this.size));
  }

  /** The axes in the given order, or by default backwards. */
  transpose(axes?: readonly number[]): Source<D> {
    const order = axes === undefined ? [...this.shape.keys()].reverse() : check.listOf(check.axis)(axes, "axes");
    return this.changed("permute", order);
  }

  /** The elements repeated to fill `shape`, by NumPy's rules. */
  broadcast(shape: Shape, ...none: never[]): Source<D> {
    return this.changed("broadcast", check.shape(onlyArgument("broadcast", shape, none), "the shape"));
  }

  /** Part of one axis. */
  slice(options: SliceOptions): Source<D> {
    return this.changed("slice", resolvedSlice(options, this.shape));
  }

  /** One axis backwards, which is 0 by default. */
  reverse(options?: { axis?: number }): Source<D> {
    const axis = resolvedAxis(check.optionsOf("reverse", options, { axis: check.axis }).axis ?? 0, this.shape);
    return this.changed("slice", [axis, 0, this.shape[axis] as number, -1]);
  }

  /** One field of each struct, or one member of each tuple or vector. */
  member<const Name extends MemberName<D>>(name: Name): Source<Member<D, Name>> {
    const [dtype, index] = memberOf(this.dtype, name);
    const path =
      typeof this.dtype === "string" ? `[${index}]` : Array.isArray(this.dtype) ? `._${index}` : `.${String(name)}`;
    return this.#expression(mapOver(this.#node, `x${path}`, { dtype }));
  }

  /** Arithmetic on a source, or a comparison with one, would quietly give NaN or false. @internal */
  override valueOf(): never {
    throw new ArgumentError("invalid-argument", "a source is no number; await its item(), or compute with map");
  }
}
