import arrays from "./arrays.js";
import chains from "./chains.js";
import errors from "./errors.js";
import habits from "./habits.js";
import indices from "./indices.js";
import queue from "./queue.js";
import verbs from "./verbs.js";

const CASES = { ...arrays, ...verbs, ...chains, ...indices, ...habits, ...queue, ...errors };

/** Runs the cases whose names match `only` on a device with the default limits, and gives each one's outcome. */
export async function run(wycl, webgpu, only = /./) {
  const device = await (await webgpu.requestAdapter()).requestDevice();
  const [gpu, outcomes] = [await wycl.from(device), {}];
  for (const [name, test] of Object.entries(CASES).filter(([name]) => only.test(name))) {
    // No error of wycl's may reach the scope of the device's owner.
    device.pushErrorScope("validation");
    const failure = await test({ gpu, wycl, webgpu }).catch((error) => error);
    const leaked = await device.popErrorScope();
    outcomes[name] = failure ? `${failure}\n${failure.stack}` : (leaked?.message ?? "passed");
  }
  gpu.destroy();
  device.destroy();
  return outcomes;
}
