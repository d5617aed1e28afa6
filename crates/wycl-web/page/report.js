// What a visitor can tell us about their GPU.

import { rust } from "./rust.js";

/** Takes the number of steps, and a line about the step that has ended. @typedef {(total: number, line: string) => void} Step */

export const HOW_TO_SEND =
  "To send us this report, paste it into a new issue in the repository that wycl came from. It holds none of your data.";

/** @param {Step} step */
export async function conformance(step) {
  const asked = new URLSearchParams(location.search);
  return (await rust()).check(asked.has("brief"), asked.get("only") ?? "", step);
}

/** @param {Step} step @param {import("wycl").Gpu} gpu */
export async function bandwidth(step, gpu) {
  const powers = [12, 16, 20, 22, 24];
  for (const power of powers)
    step(powers.length, `sum of 2^${power} f32: ${(await sumRate(gpu, 2 ** power)).toPrecision(3)} GB/s`);
  return "";
}

/** @param {import("wycl").Gpu} gpu @param {number} length */
async function sumRate(gpu, length) {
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
