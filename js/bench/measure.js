// Times one library in Node on Dawn, and prints a line for each case. Usage: node measure.js LIBRARY [MOST_ELEMENTS]

import { create, globals } from "webgpu";
import { LIBRARIES } from "./libraries.js";
import { CASES, IN_A_ROW, REFERENCES } from "./work.js";

const [MIN_ROUNDS, WARM_UP_MILLISECONDS, TIMED_MILLISECONDS, TOLERANCE] = [3, 300, 500, 1e-3];
const [library, mostElements = Infinity] = process.argv.slice(2);

/** @param {() => Promise<unknown>} call @param {number} milliseconds */
async function median(call, milliseconds) {
  const times = [];
  for (const first = performance.now(); times.length < MIN_ROUNDS || performance.now() - first < milliseconds; ) {
    const start = performance.now();
    await call();
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b)[times.length >> 1];
}

/** The median milliseconds and those of the first call, once its result is checked. @param {string} verb @param {number[]} shape */
async function measure(verb, shape) {
  const values = new Float32Array(shape.reduce((size, length) => size * length));
  if (values.length > mostElements) return "left out";
  for (let [n, state] = [0, 1]; n < values.length; n++) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    values[n] = (state >>> 8) / 2 ** 24;
  }
  const [call, expected] = [upload(values, shape)[verb], REFERENCES[verb](values, shape.at(-1))];
  if (!call) return "has none";
  const start = performance.now();
  const [found, first] = [await call(), performance.now() - start];
  const slack = verb.includes("sum") ? TOLERANCE : 0;
  const isRight =
    found.length === expected.length &&
    found.every((value, at) => Math.abs(value - expected[at]) <= slack * expected[at]);
  if (!isRight) return "wrong";
  await median(call, WARM_UP_MILLISECONDS);
  const each = (await median(call, TIMED_MILLISECONDS)) / (verb === "sums" ? IN_A_ROW : 1);
  return `${each.toPrecision(3)} (${first.toFixed()})`;
}

Object.assign(globalThis, globals);
Object.defineProperty(globalThis, "navigator", { value: { gpu: create([]), userAgent: "Node" } });
const { info } = await navigator.gpu.requestAdapter({ powerPreference: "high-performance" });
console.log(`${info.device}, ${info.description}, Node ${process.version}`);
const upload = await LIBRARIES[library]();
for (const [verb, shape] of CASES)
  console.log(await measure(verb, shape).catch((error) => `fails: ${error.message.split("\n")[0]}`));
process.exit();
