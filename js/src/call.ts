/// <reference lib="esnext.disposable" preserve="true" />

import type { GpuArray } from "./array.js";
import { anything, optionsOf, refuse } from "./checks.js";
import { type AnyDType, type AsDType, checkDType, type Data, type DType } from "./dtypes.js";
import type { Place } from "./elements.js";
import * as endings from "./endings.js";
import { ArgumentError } from "./errors.js";
import type { Node } from "./node.js";
import type { Plan } from "./plan.js";
import { Source } from "./source.js";

function refuseAwait(): never {
  const advice = "await its read() or item(). To return one from an async function, put it in an object";
  throw new ArgumentError("invalid-argument", `a call is no promise, and nothing has run; ${advice}`);
}

/** The results of a verb. Work starts once an ending says where they go, and each ending does it again. */
export class Call<D extends DType = AnyDType> extends Source<D> {
  /** Refuses `await`, which would otherwise give back the call itself. */
  // biome-ignore lint/suspicious/noThenProperty: that is its purpose.
  then(): never {
    refuseAwait();
  }
}

type Places<Outputs> = { [Name in keyof Outputs]: Place<AsDType<Outputs[Name]>> };
type Arrays<Outputs> = { [Name in keyof Outputs]: GpuArray<AsDType<Outputs[Name]>> };
/** A verb with several results, each of which is a source under its name. */
export type Results<Outputs> = MultiCall<Outputs> & { readonly [Name in keyof Outputs]: Call<AsDType<Outputs[Name]>> };

/** Several arrays of results under one ending. Their names and dtypes are those of `Outputs`. */
export class MultiCall<Outputs> {
  readonly #node: Node;
  /** With none, the results are in an array. */
  readonly #names: readonly string[] | undefined;
  readonly dtypes: Outputs;
  readonly shapes: { readonly [Name in keyof Outputs]: readonly number[] };

  /** @internal */
  constructor(node: Node, names: readonly string[] | undefined) {
    [this.#node, this.#names] = [node, names];
    const taken = names?.find((name) => name === "destroy");
    if (taken) refuse("the name of a result", "free, where the results of run have a method", taken);
    this.dtypes = this.#named(node.outputs.map(({ dtype }) => checkDType(dtype, "dtype")));
    this.shapes = this.#named(node.outputs.map(({ shape }) => Object.freeze([...shape])));
  }

  #named<T>(values: unknown[]): T {
    return (this.#names ? Object.fromEntries(this.#names.map((name, index) => [name, values[index]])) : values) as T;
  }

  #places(given: unknown): endings.Places {
    const names = this.#names ?? Object.keys(this.#node.outputs);
    const checks = Object.fromEntries(names.map((name) => [name, anything]));
    const places = optionsOf("this call's outputs", Array.isArray(given) ? { ...given } : given, checks);
    return names.map((name) => [`the output ${name}`, places[name]]);
  }

  /** Brings all to JavaScript. */
  async read(): Promise<{ -readonly [Name in keyof Outputs]: Data<Outputs[Name]> }> {
    return this.#named(await endings.read(this.#node));
  }

  /** Puts all in new arrays on the device. `destroy` and `using` give up all of those. */
  run(): Arrays<Outputs> & Disposable & { destroy(): void } {
    const arrays = endings.run(this.#node);
    const value = () => {
      for (const array of arrays) array.destroy();
    };
    return Object.defineProperties(this.#named([...arrays]), { destroy: { value }, [Symbol.dispose]: { value } });
  }

  /** Puts all in your arrays or buffers. */
  writeTo(outputs: Places<Outputs>): void {
    endings.writeTo(this.#node, this.#places(outputs));
  }

  /** Makes a plan that does what `writeTo` does. */
  prepare(outputs: Places<Outputs>): Plan {
    return endings.prepare(this.#node, this.#places(outputs));
  }

  /** As that of a source. */
  async ready(outputs?: Places<Outputs>): Promise<void> {
    return endings.ready(this.#node, outputs && this.#places(outputs));
  }

  /** Refuses `await`, as that of a `Call` does. */
  // biome-ignore lint/suspicious/noThenProperty: that is its purpose.
  then(): never {
    refuseAwait();
  }
}
