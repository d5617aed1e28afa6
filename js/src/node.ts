import type { OutputDescriptor, StepDescriptor } from "./descriptors.js";
import type { DType } from "./dtypes.js";
import type { Session } from "./session.js";

/** The node behind a source. For any other value there is none. @internal */
export let nodeBehind: (value: unknown) => Node | undefined;
/** @internal */
export const nodeOf = (source: HasNode) => nodeBehind(source) as Node;

/** Keeps the node of a source out of its user's sight. */
export class HasNode {
  readonly #node: Node;

  /** @internal */
  constructor(node: Node) {
    this.#node = node;
  }

  static {
    nodeBehind = (value) => (typeof value === "object" && value !== null && #node in value ? value.#node : undefined);
  }
}

/** One step of a chain. It holds no memory of its own, and can be given to the WebAssembly any number of times. @internal */
export class Node {
  readonly session: Session;
  readonly descriptor: StepDescriptor;
  outputs: OutputDescriptor[];
  /** Where the WebAssembly has it, or -1. */
  slot = -1;

  constructor(session: Session, descriptor: StepDescriptor, outputs: OutputDescriptor[] = []) {
    this.session = session;
    this.descriptor = descriptor;
    this.outputs = outputs;
  }

  get dtype(): DType {
    return (this.outputs[0] as OutputDescriptor).dtype;
  }

  get shape(): readonly number[] {
    return (this.outputs[0] as OutputDescriptor).shape;
  }

  /** Gives `see` each node that it is made of, after that one's parts. A loop, since a chain may be of any length. */
  visit(isSeen: (node: Node) => boolean, see: (node: Node) => void): void {
    for (const stack: Node[] = [this]; stack.length > 0; ) {
      const [node, height] = [stack.at(-1) as Node, stack.length];
      if (!isSeen(node)) node.#pushParts(stack, isSeen);
      if (stack.length > height) continue;
      stack.pop();
      if (!isSeen(node)) see(node);
    }
  }

  #pushParts(stack: Node[], isSeen: (node: Node) => boolean): void {
    if (this.descriptor.kind === "array") return;
    for (const name in this.descriptor) {
      const argument = this.descriptor[name];
      const list = name === "inputs" || name === "tables" ? Object.values(argument ?? {}) : argument;
      if (argument instanceof Node && !isSeen(argument)) stack.push(argument);
      if (Array.isArray(list) && list[0] instanceof Node) stack.push(...list.filter((part) => !isSeen(part)));
    }
  }
}
