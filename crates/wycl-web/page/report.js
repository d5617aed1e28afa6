// What a visitor can tell us about their GPU.

import { $, guarded } from "./dom.js";

/** Takes the number of steps, and a line about the step that has ended. @typedef {(total: number, line: string) => void} Step */

const HOW_TO_SEND =
  "To send us this report, paste it into a new issue in the repository that wycl came from. It holds none of your data.";

/** The first cases open the devices, and so say little of the others. */
const STEPS_FOR_AN_ESTIMATE = 5;

/** @param {import("wycl").Gpu} gpu @param {{ isHeld: boolean }[]} demos rest meanwhile */
export function startReport(gpu, demos) {
  const setBusy = (/** @type {boolean} */ isBusy) => {
    $("check").disabled = $("sweep").disabled = isBusy;
    for (const demo of demos) demo.isHeld = isBusy;
    $("estimate").textContent = isBusy ? "Starting…" : "";
  };
  const add = (/** @type {string} */ line) => line && $("report").append(`${line}\n`);
  const reporting = (/** @type {typeof bandwidth} */ job) =>
    guarded(async () => {
      if (!$("report").textContent) add(`${HOW_TO_SEND}\n\n${$("adapter").textContent}\n${navigator.userAgent}`);
      $("progress").value = 0;
      setBusy(true);
      const start = performance.now();
      const step = (/** @type {number} */ total, /** @type {string} */ line) => {
        const done = $("progress").value + 1;
        const minutes = Math.ceil((((performance.now() - start) / done) * (total - done)) / 60_000);
        const left = done < STEPS_FOR_AN_ESTIMATE ? "" : `, with about ${minutes} min left`;
        Object.assign($("progress"), { max: total, value: done });
        $("estimate").textContent = `${done} of ${total} done${left}`;
        add(line);
      };
      add(await job(step, gpu).finally(() => setBusy(false)));
    });
  $("check").onclick = reporting(conformance);
  $("sweep").onclick = reporting(bandwidth);
  $("copy").onclick = guarded(() => navigator.clipboard.writeText($("report").textContent));
}

/** @param {Step} step @returns {Promise<string>} */
function conformance(step) {
  const [asked, worker] = [new URLSearchParams(location.search), new Worker("suite.js", { type: "module" })];
  $("stop").hidden = false;
  return new Promise((resolve, reject) => {
    $("stop").onclick = () => resolve(`The suite was stopped after ${$("progress").value} cases.`);
    worker.onerror = ({ message }) => reject(new Error(message ?? "the suite did not start"));
    worker.onmessage = ({ data: { total, line, tally, error } }) =>
      error ? reject(new Error(error)) : tally ? resolve(tally) : step(total, line);
    worker.postMessage({ brief: asked.has("brief"), only: asked.get("only") ?? "" });
  }).finally(() => {
    worker.terminate();
    $("stop").hidden = true;
  });
}

/** @param {Step} step @param {import("wycl").Gpu} gpu */
async function bandwidth(step, gpu) {
  const powers = [12, 16, 20, 22, 24];
  for (const power of powers)
    step(powers.length, `sum of 2^${power} f32: ${(await sumRate(gpu, 2 ** power)).toPrecision(3)} GB/s`);
  return "";
}

/** In GB/s. @param {import("wycl").Gpu} gpu @param {number} length */
export async function sumRate(gpu, length) {
  const x = gpu.iota(length).map("f32(x % 2u)", { dtype: "f32" }).run();
  try {
    if ((await x.sum().item()) !== length / 2) throw new Error("the sum is wrong");
    // Browsers blur their clocks, so a timing must be long.
    for (let repeats = 1; ; repeats *= 2) {
      const start = performance.now();
      for (let n = 0; n < repeats; n++) x.sum().run().destroy();
      await gpu.finish();
      const milliseconds = performance.now() - start;
      if (milliseconds > 150) return (4 * length * repeats) / milliseconds / 1e6;
    }
  } finally {
    x.destroy();
  }
}
