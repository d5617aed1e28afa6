// Prints the milliseconds of each case in each library, with the first call's in brackets. `cargo xtask npm bench` runs this.

import { spawnSync } from "node:child_process";
import { LIBRARIES } from "./libraries.js";
import { CASES } from "./work.js";

const SECONDS_FOR_A_LIBRARY = 300;

const columns = Object.keys(LIBRARIES).map((library) => {
  const options = { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"], timeout: 1000 * SECONDS_FOR_A_LIBRARY };
  return spawnSync(process.execPath, ["measure.js", library, ...process.argv.slice(2)], options).stdout.split("\n");
});
console.log(columns[0][0]);
console.log(["work", ...Object.keys(LIBRARIES)].join("\t"));
for (const [index, [verb, shape]] of CASES.entries())
  console.log([`${verb} [${shape.join(", ")}]`, ...columns.map((lines) => lines[index + 1] || "stopped")].join("\t"));
