import { Session as Native } from "../generated/wycl_js.js";
import type { GpuArray } from "./array.js";
import type { Call, MultiCall } from "./call.js";
import type { ArrayDescriptor, Handle, StepDescriptor } from "./descriptors.js";
import { ArgumentError, errorOf } from "./errors.js";
import { Node } from "./node.js";
import type { Expression } from "./source.js";

type Release = "release" | "releasePlan";

/** Sources make each other, and these extend the class that makes them. So they are given, and not imported. */
interface Classes {
  GpuArray: typeof GpuArray;
  Expression: typeof Expression;
  Call: typeof Call;
  MultiCall: typeof MultiCall;
}

/** The way into the WebAssembly for one `Gpu`, and all that it makes. */
export class Session {
  #native: Native | undefined;
  readonly classes: Classes;
  readonly #forgotten = new FinalizationRegistry<[Release, number]>(([release, id]) => this.#native?.[release](id));
  /** The nodes that have a slot. */
  readonly #added: Node[] = [];
  #willForget = false;

  constructor(device: GPUDevice, classes: Classes) {
    this.classes = classes;
    try {
      this.#native = new Native(device);
    } catch (thrown) {
      throw errorOf(thrown);
    }
  }

  use<T>(work: (native: Native) => T): T {
    if (!this.#native) throw new ArgumentError("destroyed", "the Gpu has been destroyed");
    try {
      return work(this.#native);
    } catch (thrown) {
      throw errorOf(thrown);
    }
  }

  async wait<T>(work: (native: Native) => Promise<T>): Promise<T> {
    try {
      return await this.use(work);
    } catch (thrown) {
      throw errorOf(thrown);
    }
  }

  /** A new node, if its descriptor is valid. */
  node(descriptor: StepDescriptor): Node {
    const node = new Node(this, descriptor);
    node.outputs = this.use((native) => native.describe(this.#add(native, node)));
    return node;
  }

  /** Does `work` with a `node` that has a slot. */
  end<T>(node: Node, work: (native: Native) => T): T {
    try {
      return this.use((native) => {
        this.#add(native, node);
        return work(native);
      });
    } finally {
      this.#forget();
    }
  }

  #add(native: Native, last: Node): Node {
    last.visit(
      (node) => node.slot >= 0,
      (node) => {
        node.slot = native.add(node.descriptor);
        this.#added.push(node);
      },
    );
    if (!this.#willForget) {
      this.#willForget = true;
      Promise.resolve().then(() => {
        this.#willForget = false;
        this.#forget();
      });
    }
    return last;
  }

  /** Slots keep memory alive, so they last only while a chain is being built. Nothing in a chain then needs `destroy`. */
  #forget(): void {
    if (this.#added.length === 0) return;
    for (const node of this.#added.splice(0)) node.slot = -1;
    this.#native?.forget();
  }

  checkOwns({ session }: { session: Session }, name: string): void {
    if (session !== this) throw new ArgumentError("wrong-gpu", `${name} belongs to another Gpu`);
  }

  /** Releases `handle` when it is collected, unless that is done before. */
  own(handle: Handle, release: Release): Handle {
    this.#forgotten.register(handle, [release, handle.id as number], handle);
    return handle;
  }

  release(handle: Handle, release: Release): void {
    this.#forgotten.unregister(handle);
    this.#forget();
    if (handle.id !== undefined) this.#native?.[release](handle.id);
    handle.id = undefined;
  }

  /** The array that owns what the WebAssembly has just made. */
  newArray(descriptor: ArrayDescriptor): GpuArray {
    const owned = descriptor.length ? [descriptor.memory, descriptor.length.count.memory] : [descriptor.memory];
    return new this.classes.GpuArray(
      this,
      descriptor,
      owned.map((memory) => this.own(memory, "release")),
    );
  }

  destroy(): void {
    this.#native?.free();
    this.#native = undefined;
  }
}
