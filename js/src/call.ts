import type { GpuArray } from "./array.js";
import { has, optionsOf, sizeOf } from "./checks.js";
import { arrived, itemOf } from "./data.js";
import type { ArrayDescriptor, CallDescriptor, Handle, OutputDescriptor } from "./descriptors.js";
import { type AnyDType, checkDType, type Data, type DType, type Item } from "./dtypes.js";
import { ArgumentError } from "./errors.js";
import type { ArrayOf } from "./operands.js";
import { Plan } from "./plan.js";
import { having, type Session } from "./session.js";

/** Where results can go. A `GPUBuffer` takes them from its start, in row-major order. */
export type Place<D extends DType> = ArrayOf<D> | GPUBuffer;

/** A checked call with any number of outputs. */
class Endings {
  readonly #session: Session;
  readonly #call: CallDescriptor;
  readonly outputs: OutputDescriptor[];

  constructor(session: Session, call: CallDescriptor) {
    [this.#session, this.#call] = [session, call];
    this.outputs = session.use((native) => native.describe(call));
  }

  async read(): Promise<unknown[]> {
    const chunks: Uint8Array<ArrayBuffer>[][] = await this.#session.wait((native) => native.read(this.#call));
    return this.outputs.map(({ dtype }, index) => arrived(chunks[index] ?? [], dtype));
  }

  run(): GpuArray[] {
    const arrays: ArrayDescriptor[] = this.#session.use((native) => native.run(this.#call));
    return arrays.map((array) => this.#session.newArray(array));
  }

  writeTo(places: Record<string, unknown>): void {
    this.#withPlaces(places, (arrays) => this.#session.use((native) => native.writeTo(this.#call, arrays)));
  }

  prepare(places: Record<string, unknown>): Plan {
    return this.#withPlaces(
      places,
      (arrays) =>
        new Plan(
          this.#session,
          this.#session.use((native) => native.prepare(this.#call, arrays)),
        ),
    );
  }

  /** `places` has one member for each output, in their order. */
  #withPlaces<T>(places: Record<string, unknown>, work: (arrays: ArrayDescriptor[]) => T): T {
    const [session, wrapped] = [this.#session, [] as Handle[]];
    const arrayOf = ([name, place]: [string, unknown], index: number): ArrayDescriptor => {
      const { dtype, shape } = this.outputs[index] as OutputDescriptor;
      if (!has(place, "mapAsync")) return having(session.array, [dtype])(place, name);
      const array: ArrayDescriptor = session.use((native) => native.wrap(place, dtype, shape, 0));
      wrapped.push(array.memory);
      return array;
    };
    try {
      return work(Object.entries(places).map(arrayOf));
    } finally {
      for (const memory of wrapped) session.release(memory, "release");
    }
  }
}

/** @internal */
export function checkIsOne(shape: readonly number[]): void {
  if (sizeOf(shape) !== 1)
    throw new ArgumentError(
      "invalid-shape",
      `item needs one element, and the shape is [${shape.join(", ")}]; use read`,
    );
}

/** Work that starts once one of these methods says where its results go. Each use does the work again. */
export class Call<D extends DType = AnyDType> {
  readonly #endings: Endings;
  readonly dtype: D;
  /** The shape of the results. A length on the device may leave less of it in use. */
  readonly shape: readonly number[];

  /** @internal */
  constructor(session: Session, call: CallDescriptor) {
    this.#endings = new Endings(session, call);
    const { dtype, shape } = this.#endings.outputs[0] as OutputDescriptor;
    [this.dtype, this.shape] = [checkDType(dtype, "dtype") as D, Object.freeze(shape)];
  }

  /** Brings the results to JavaScript, in row-major order. */
  async read(): Promise<Data<D>> {
    return (await this.#endings.read())[0] as Data<D>;
  }

  /** Brings the only result to JavaScript. */
  async item(): Promise<Item<D>> {
    checkIsOne(this.shape);
    return itemOf(await this.read(), this.dtype) as Item<D>;
  }

  /** Puts the results in a new array on the device. Nothing is waited for. */
  run(): GpuArray<D> {
    return this.#endings.run()[0] as never;
  }

  /** Puts the results in your array or buffer. Nothing is waited for. */
  writeTo(output: Place<D>): void {
    this.#endings.writeTo({ "the output": output });
  }

  /** Makes a plan that does what `writeTo` does. */
  prepare(output: Place<D>): Plan {
    return this.#endings.prepare({ "the output": output });
  }
}

/** A `Call` with two arrays of results, whose names and dtypes are those of `Outputs`. */
export class PairCall<Outputs extends Record<string, DType>> {
  readonly #endings: Endings;
  readonly #names: readonly string[];
  readonly dtypes: Outputs;
  readonly shapes: { readonly [Name in keyof Outputs]: readonly number[] };

  /** @internal */
  constructor(
    session: Session,
    call: CallDescriptor,
    names: readonly [keyof Outputs & string, keyof Outputs & string],
  ) {
    [this.#endings, this.#names] = [new Endings(session, call), names];
    this.dtypes = this.#named(this.#endings.outputs.map(({ dtype }) => checkDType(dtype, "dtype")));
    this.shapes = this.#named(this.#endings.outputs.map(({ shape }) => Object.freeze(shape)));
  }

  #named<T>(values: unknown[]): T {
    return Object.fromEntries(this.#names.map((name, index) => [name, values[index]])) as T;
  }

  #places(given: unknown): Record<string, unknown> {
    const places = optionsOf(
      "this call's outputs",
      given,
      this.#named<Record<string, (place: unknown) => unknown>>(this.#names.map(() => (place: unknown) => place)),
    );
    return Object.fromEntries(this.#names.map((name) => [`the output ${name}`, places[name]]));
  }

  /** Brings both to JavaScript. */
  async read(): Promise<{ [Name in keyof Outputs]: Data<Outputs[Name]> }> {
    return this.#named(await this.#endings.read());
  }

  /** Puts both in new arrays on the device. */
  run(): { [Name in keyof Outputs]: GpuArray<Outputs[Name]> } {
    return this.#named(this.#endings.run());
  }

  /** Puts both in your arrays or buffers. */
  writeTo(outputs: { [Name in keyof Outputs]: Place<Outputs[Name]> }): void {
    this.#endings.writeTo(this.#places(outputs));
  }

  /** Makes a plan that does what `writeTo` does. */
  prepare(outputs: { [Name in keyof Outputs]: Place<Outputs[Name]> }): Plan {
    return this.#endings.prepare(this.#places(outputs));
  }
}
