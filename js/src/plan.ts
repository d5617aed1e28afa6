/// <reference lib="esnext.disposable" preserve="true" />

import { has, refuse, text } from "./checks.js";
import { type Constant, constantOf } from "./constants.js";
import type { Handle } from "./descriptors.js";
import { ArgumentError } from "./errors.js";
import { internals, type Session } from "./session.js";

/** Work that is prepared once and run many times. It reads its arrays as they are at each run, and keeps them alive. */
export class Plan {
  readonly #session: Session;
  readonly #handle: Handle;

  /** @internal */
  constructor(session: Session, id: number) {
    this.#session = session;
    this.#handle = session.own({ id }, "releasePlan");
    internals.set(this, { session, descriptor: this.#handle });
  }

  /**
   * Resolves once the browser has compiled the plan, and rejects if your WGSL is wrong. Wait for it before the
   * first `record`, since WebGPU drops the whole of an encoder that has an invalid pipeline.
   */
  ready(): Promise<void> {
    return this.#session.wait((native) => native.validated(this.#handle));
  }

  /** Submits the plan. */
  run(): void {
    this.#session.use((native) => native.runPlan(this.#handle));
  }

  /** Appends the plan to your encoder or compute pass. In a pass, it changes the pipeline and bind group 0. */
  record(target: GPUCommandEncoder | GPUComputePassEncoder): void {
    if (!has(target, "beginComputePass") && !has(target, "dispatchWorkgroups")) {
      refuse("the target of record", "a GPUCommandEncoder or a GPUComputePassEncoder", target);
    }
    const commands: { appendTo(target: object): void } = this.#session.use((native) => native.commands(this.#handle));
    try {
      commands.appendTo(target);
    } catch (cause) {
      throw new ArgumentError("invalid-argument", `the encoder did not take the plan: ${cause}`, { cause });
    }
  }

  /** Changes a constant of your WGSL, and compiles nothing. What is recorded already keeps the old value. */
  set(name: string, value: Constant): void {
    const constant = constantOf(text(name, "the name of the constant"), value);
    this.#session.use((native) => native.setConstant(this.#handle, constant));
  }

  /** Gives up the plan's scratch memory, and its hold on its arrays. */
  destroy(): void {
    this.#session.release(this.#handle, "releasePlan");
  }

  [Symbol.dispose](): void {
    this.destroy();
  }
}
