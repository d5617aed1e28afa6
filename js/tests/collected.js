// Keeps only an array, and neither Dawn's object nor the Gpu. Dawn crashes if its object is collected.

import { setTimeout } from "node:timers/promises";
import { create } from "webgpu";
import * as wycl from "wycl";

const upload = async (values) => (await wycl.open({ gpu: create([]) })).array(values);
const x = await upload([1, 2, 4]);
for (let round = 0; round < 5; round++) {
  globalThis.gc();
  await setTimeout(20);
}
console.log(await x.sum().item());
process.exit();
