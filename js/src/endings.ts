// The ways to run a node, for any number of outputs.

import type { GpuArray } from "./array.js";
import { has } from "./checks.js";
import { arrived } from "./data.js";
import type { ArrayDescriptor, ConstantDescriptor, Handle, OutputDescriptor } from "./descriptors.js";
import type { Node } from "./node.js";
import { arrayIn, having } from "./operands.js";
import { Plan } from "./plan.js";

/** What errors call each place, and the place. There is one for each output, in their order. */
export type Places = [name: string, place: unknown][];

export async function read(node: Node): Promise<unknown[]> {
  const { session, outputs } = node;
  const chunks: Uint8Array<ArrayBuffer>[][] = await session.wait(() =>
    session.end(node, (native) => native.read(node)),
  );
  return outputs.map(({ dtype }, index) => arrived(chunks[index] ?? [], dtype));
}

export function run(node: Node): GpuArray[] {
  const arrays: ArrayDescriptor[] = node.session.end(node, (native) => native.run(node));
  return arrays.map((array) => node.session.newArray(array));
}

export function writeTo(node: Node, places: Places): void {
  withArrays(node, places, (arrays) => node.session.end(node, (native) => native.writeTo(node, arrays)));
}

export function prepare(node: Node, places: Places): Plan {
  const id = withArrays(node, places, (arrays) => node.session.end(node, (native) => native.prepare(node, arrays)));
  return new Plan(node.session, id, constantsIn(node));
}

export function ready(node: Node, places: Places | undefined): Promise<void> {
  const compiled = (arrays?: ArrayDescriptor[]) => node.session.end(node, (native) => native.compiled(node, arrays));
  return node.session.wait(() => (places ? withArrays(node, places, compiled) : compiled()));
}

function withArrays<T>(node: Node, places: Places, work: (arrays: ArrayDescriptor[]) => T): T {
  const [{ session }, wrapped] = [node, [] as Handle[]];
  const arrayOf = ([name, place]: Places[number], index: number): ArrayDescriptor => {
    const { dtype, shape } = node.outputs[index] as OutputDescriptor;
    if (!has(place, "mapAsync"))
      return having(arrayIn(session), [dtype])(place, name).descriptor.array as ArrayDescriptor;
    const array: ArrayDescriptor = session.use((native) => native.wrap(place, dtype, shape, 0));
    wrapped.push(array.memory);
    return array;
  };
  try {
    return work(places.map(arrayOf));
  } finally {
    for (const memory of wrapped) session.release(memory, "release");
  }
}

interface Declaring {
  constants?: ConstantDescriptor[];
  operator?: Declaring;
  members?: Declaring[];
}

function constantsIn(last: Node): ConstantDescriptor[] {
  const seen = new Set<Node>();
  last.visit(
    (node) => seen.has(node),
    (node) => seen.add(node),
  );
  const declared = ({ constants = [], operator, members = [] }: Declaring): ConstantDescriptor[] => [
    ...constants,
    ...(operator ? [operator] : members).flatMap(declared),
  ];
  return [...seen].flatMap(({ descriptor }) => declared(descriptor as Declaring));
}
