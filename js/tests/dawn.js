// Prints the outcomes of the cases in Node.

import { create } from "webgpu";
import * as wycl from "wycl";
import { run } from "./cases/index.js";

// Dawn crashes if this is collected.
globalThis.dawn = create([]);
const outcomes = await run(wycl, globalThis.dawn, new RegExp(process.argv[2] ?? "."));
outcomes["without WebGPU"] = await wycl.open().then(String, ({ code }) => (code === "no-webgpu" ? "passed" : code));
console.log(JSON.stringify(outcomes));
// Dawn keeps Node running for as long as its objects are alive.
process.exit();
