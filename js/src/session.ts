import { Session as Native } from "../generated/wycl_js.js";
import type { GpuArray } from "./array.js";
import { type Check, refuse } from "./checks.js";
import type { ArrayDescriptor, Handle, SourceDescriptor } from "./descriptors.js";
import { type DType, nameOf } from "./dtypes.js";
import { ArgumentError, errorOf } from "./errors.js";

type Release = "release" | "releasePlan";
type MakeArray = (session: Session, descriptor: ArrayDescriptor, owned: Handle[]) => GpuArray;

/** What lies behind each array, expression and plan, out of their users' sight. */
export const internals = new WeakMap<object, { session: Session; descriptor: SourceDescriptor | Handle }>();

/** The way into the WebAssembly for one `Gpu`, and all that it makes. */
export class Session {
  #native: Native | undefined;
  readonly #makeArray: MakeArray;
  readonly #forgotten = new FinalizationRegistry<[Release, number]>(([release, id]) => this.#native?.[release](id));

  /** Arrays make calls, which make arrays, so their class is given and not imported. */
  constructor(device: GPUDevice, makeArray: MakeArray) {
    this.#makeArray = makeArray;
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

  /** Releases `handle` when it is collected, unless that is done before. */
  own(handle: Handle, release: Release): Handle {
    this.#forgotten.register(handle, [release, handle.id as number], handle);
    return handle;
  }

  release(handle: Handle, release: Release): void {
    this.#forgotten.unregister(handle);
    if (handle.id !== undefined) this.#native?.[release](handle.id);
    handle.id = undefined;
  }

  /** The array that owns what the WebAssembly has just made. */
  newArray(descriptor: ArrayDescriptor): GpuArray {
    const owned = descriptor.length ? [descriptor.memory, descriptor.length.count.memory] : [descriptor.memory];
    return this.#makeArray(
      this,
      descriptor,
      owned.map((memory) => this.own(memory, "release")),
    );
  }

  destroy(): void {
    this.#native?.free();
    this.#native = undefined;
  }

  /** Checks for an object of this session whose descriptor has the `member`. */
  #checkFor<T>(member: string, wanted: string): Check<T> {
    return (value, name) => {
      const known = internals.get(value as object);
      if (!known || !(member in known.descriptor)) refuse(name, wanted, value);
      if (known.session !== this) throw new ArgumentError("wrong-gpu", `${name} belongs to another Gpu`);
      return known.descriptor as T;
    };
  }

  readonly source = this.#checkFor<SourceDescriptor>(
    "dtype",
    "a GpuArray or an Expression (gpu.array uploads, and a call's run() gives one)",
  );
  readonly array = this.#checkFor<ArrayDescriptor>(
    "memory",
    "a GpuArray (gpu.array uploads, and a call's run() gives one)",
  );
  readonly plan = this.#checkFor<Handle>("id", "a Plan");
}

/** The same check, for only some `dtypes`. */
export function having<T extends { dtype: DType }>(check: Check<T>, dtypes: readonly DType[]): Check<T> {
  return (value, name) => {
    const [descriptor, wanted] = [check(value, name), dtypes.map(nameOf)];
    if (wanted.includes(nameOf(descriptor.dtype))) return descriptor;
    throw new ArgumentError(
      "invalid-dtype",
      `${name} must have the dtype ${wanted.join(" or ")}, and not ${nameOf(descriptor.dtype)}`,
    );
  };
}
