// Prints the outcomes of the cases in Node.

import { create } from "webgpu";
import * as wycl from "wycl";
import { run } from "./cases/index.js";

const outcomes = await run(wycl, create([]), new RegExp(process.argv[2] ?? "."));
outcomes["without WebGPU"] = await wycl.open().then(String, ({ code }) => (code === "no-webgpu" ? "passed" : code));
console.log(JSON.stringify(outcomes));
// Dawn keeps Node running for as long as its objects are alive.
process.exit();
