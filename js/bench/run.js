// Prints the milliseconds of each case in each library. `cargo xtask npm bench` runs this.

import { setTimeout } from "node:timers/promises";
import { build } from "vite";
import { launch, outcomeOf, serve } from "./chromium.js";
import { LIBRARIES } from "./libraries.js";
import { CASES } from "./work.js";

const MAX_SECONDS = 40;

await build({ configFile: false, logLevel: "error", build: { outDir: "built" } });
const server = await serve("built");

/** A browser of its own, since one that is stopped halfway keeps the adapter busy. @param {string} query */
async function inBrowser(query) {
  const browser = await launch();
  const outcome = outcomeOf(browser, server, `index.html?${query}`).catch(
    (error) => `fails: ${error.message.split("\n")[0]}`,
  );
  return Promise.race([outcome, setTimeout(1000 * MAX_SECONDS, "too slow", { ref: false })]).finally(() =>
    browser.close(),
  );
}

console.log(await inBrowser(""));
console.log(["work", ...Object.keys(LIBRARIES)].join("\t"));
for (const [index, [verb, shape]] of CASES.entries()) {
  const times = [];
  for (const library of Object.keys(LIBRARIES))
    times.push(await inBrowser(String(new URLSearchParams({ library, index }))));
  console.log([`${verb} [${shape.join(", ")}]`, ...times].join("\t"));
}
await server.close();
