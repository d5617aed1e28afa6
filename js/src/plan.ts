/// <reference lib="esnext.disposable" preserve="true" />

import { UNNAMED_RANGE } from "./between.js";
import { type Check, has, listOf, refuse, text } from "./checks.js";
import { type Constant, constantLike } from "./constants.js";
import type { ConstantDescriptor, Handle } from "./descriptors.js";
import { ArgumentError } from "./errors.js";
import type { Session } from "./session.js";

interface Inner {
  session: Session;
  handle: Handle;
  constants: ConstantDescriptor[];
}

const inners = new WeakMap<object, Inner>();

/** @internal */
export function joined(session: Session, plans: unknown): Plan {
  const check: Check<Inner> = (value, name) => {
    const inner = inners.get(value as object) ?? refuse(name, "a Plan", value);
    session.checkOwns(inner, name);
    return inner;
  };
  const parts = listOf(check)(plans, "plans");
  const id = session.use((native) => native.join(parts.map(({ handle }) => handle)));
  return new Plan(
    session,
    id,
    parts.flatMap(({ constants }) => constants),
  );
}

/** Work that is prepared once and run many times. It reads its arrays as they are at each run, and keeps them alive. */
export class Plan {
  readonly #session: Session;
  readonly #handle: Handle;
  readonly #constants: ConstantDescriptor[];

  /** @internal */
  constructor(session: Session, id: number, constants: ConstantDescriptor[]) {
    [this.#session, this.#handle, this.#constants] = [session, session.own({ id }, "releasePlan"), constants];
    inners.set(this, { session, handle: this.#handle, constants });
  }

  /**
   * Resolves once the plan has compiled in the background, and rejects if your WGSL is wrong. To use it sooner may stall
   * the page, and WebGPU drops the whole of an encoder that has an invalid pipeline.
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

  /**
   * Changes a constant, and compiles nothing. Plain numbers are converted to its type. What is recorded already keeps the
   * old value.
   */
  set(name: string, value: Constant | readonly (number | bigint | Date)[]): void {
    if (name === UNNAMED_RANGE) refuse("the name of the constant", "one that you gave", name);
    const declared = this.#constants.find((constant) => constant.name === name);
    const { dtype, bytes } = constantLike(declared, text(name, "the name of the constant"), value);
    this.#session.use((native) => native.setConstant(this.#handle, name, dtype, bytes));
  }

  /** Gives up the plan's scratch memory, and its hold on its arrays. */
  destroy(): void {
    this.#session.release(this.#handle, "releasePlan");
  }

  [Symbol.dispose](): void {
    this.destroy();
  }
}
