// Prints the milliseconds of the demo page's two jobs in Node, beside its plain JavaScript. Usage: node demos.js [SHARE_OF_THE_SIZES]

import assert from "node:assert/strict";
import { create } from "webgpu";
import * as wycl from "wycl";
import { crossFilter, cullAndSort } from "./jobs.js";

const [ROWS, POINTS] = [5_000_000, 1_500_000].map((size) => Math.round(size * (process.argv[2] ?? 1)));
const [ROUNDS, PLAIN_ROUNDS] = [41, 7];

// The plain JavaScript is a worker's.
globalThis.self = {};
await import("./plain.js");

/** @param {string} task @param {unknown} argument */
function plain(task, argument) {
  const replies = [];
  self.onmessage({ data: { task, argument }, ports: [{ postMessage: (reply) => replies.push(reply) }] });
  return replies[0].answer;
}

/** @param {string} title @param {() => unknown} own @param {() => unknown} rival */
async function race(title, own, rival) {
  assert.deepEqual(await own(), rival());
  const medians = [];
  for (const [work, rounds] of [
    [own, ROUNDS],
    [rival, PLAIN_ROUNDS],
  ]) {
    const times = [];
    while (times.length < rounds) {
      const start = performance.now();
      await work();
      times.push(performance.now() - start);
    }
    medians.push(times.sort((a, b) => a - b)[rounds >> 1].toPrecision(3));
  }
  console.log([title, ...medians].join("\t"));
}

const gpu = await wycl.open({ gpu: create([]) });
console.log("work\twycl\tplain JavaScript");

const shapes = [
  { bins: 48, range: [0, 24] },
  { bins: 50, range: [-40, 160] },
  { bins: 48, range: [0, 4800] },
];
const columns = plain("flights", ROWS).map((values, n) => ({ ...shapes[n], values: gpu.array(values) }));
const brushes = [
  [12, 16.3],
  [-Infinity, Infinity],
  [100, 3000],
];
await race(
  `cross-filter of ${ROWS} rows`,
  () => crossFilter(gpu, columns, brushes).read(),
  () => plain("crossFilter", { columns: shapes, brushes }),
);

const camera = [0.7, 0, 0, 0, 0, 1.9, 0, -0.48, 0, 1.05, 0, 0.88, 0, 0.17, 0, 1.2].map(Math.fround);
const [order, count] = [POINTS, 1].map((size) => gpu.zeros(size, { dtype: "u32" }));
const plan = cullAndSort(gpu.array(plain("points", POINTS), { dtype: "f32x4" }), camera, order, count);
await race(
  `cull and sort of ${POINTS} points`,
  () => plan.run() ?? count.item(),
  () => plain("cullAndSort", camera),
);
process.exit();
