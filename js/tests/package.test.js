// Tries the installed tarball. `cargo xtask npm test` runs this outside the checkout, which WYCL_CHECKOUT names.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";
import { build, createServer } from "vite";
import { launch, outcomeOf, SOFTWARE, serve } from "./chromium.js";

const { WYCL_CHECKOUT } = process.env;
const MANUAL = { "readme.ts": "README.md", "package.ts": "js/README.md", "javascript.ts": "docs/javascript.md" };
const VITE = { configFile: false, logLevel: "error", appType: "mpa" };
/** Dawn refuses the lavapipe of Debian 12, so it gets the SwiftShader of Debian's Chromium. */
const DAWN = { VK_ICD_FILENAMES: "/usr/lib/chromium/vk_swiftshader_icd.json" };
/** A little above today's size, so that growth is noticed. */
const MAX_GZIPPED_BYTES = 608_000;

mkdirSync("manual", { recursive: true });
for (const [name, page] of Object.entries(MANUAL)) {
  const blocks = readFileSync(join(WYCL_CHECKOUT, page), "utf8").matchAll(/^```ts\n(.*?)^```/gms);
  writeFileSync(join("manual", name), Array.from(blocks, ([, code]) => code).join("\n"));
}

const [browser, files] = [await launch(SOFTWARE), await serve(".")];
const optimizeDeps = { entries: ["pages/{bundled,three}.html", "manual/*"], force: true };
const development = await (
  await createServer({ ...VITE, optimizeDeps, server: { host: "127.0.0.1", port: 0 } })
).listen();
after(() => Promise.all([browser.close(), files.close(), development.close()]));

function succeed(program, args, env = {}) {
  const { status, stdout, stderr } = spawnSync(program, args, { encoding: "utf8", env: { ...process.env, ...env } });
  assert.equal(status, 0, `${stdout}${stderr}`);
  return stdout;
}

function assertAllPassed(outcomes, atLeast) {
  assert.ok(Object.keys(outcomes).length >= atLeast);
  assert.deepEqual(
    Object.entries(outcomes).filter(([, outcome]) => outcome !== "passed"),
    [],
  );
}

test("all cases, from a plain module", async () =>
  assertAllPassed(await outcomeOf(browser, files, "pages/module.html"), 45));

test("in a worker", async () => assertAllPassed(await outcomeOf(browser, files, "pages/worker.html"), 1));

test("under Vite's server", async () =>
  assertAllPassed(await outcomeOf(browser, development, "pages/bundled.html"), 1));

test("in Vite's build", async (context) => {
  await build({ ...VITE, build: { outDir: "built", rollupOptions: { input: "pages/bundled.html" } } });
  const built = await serve("built");
  context.after(() => built.close());
  assertAllPassed(await outcomeOf(browser, built, "pages/bundled.html"), 1);
});

test("in Node, on Dawn", () => {
  assertAllPassed(
    JSON.parse(succeed(process.execPath, ["dawn.js", "buffers|plans|errors in|lost|private|reach|submissions"], DAWN)),
    8,
  );
});

test("in Node, Dawn outlives the collection of garbage", () => {
  assert.equal(succeed(process.execPath, ["--expose-gc", "collected.js"], DAWN), "7\n");
});

test("the manual's start in Node", () => {
  writeFileSync(
    "start.js",
    readFileSync(join(WYCL_CHECKOUT, "docs/javascript.md"), "utf8").match(/^```js\n(.*?)^```/ms)[1],
  );
  assert.equal(succeed(process.execPath, ["start.js"], DAWN), "7\n");
});

test("with three.js", async () => assertAllPassed(await outcomeOf(browser, development, "pages/three.html"), 1));

test("the manual prints what it says", async () => {
  for (const name of Object.keys(MANUAL)) {
    const said = readFileSync(join("manual", name), "utf8").matchAll(/console\.log\(.*\); \/\/ (.*)/g);
    const expected = Array.from(said, ([, text]) => text);
    assert.ok(expected.length > 0);
    assert.deepEqual(await outcomeOf(browser, development, `pages/manual.html?${name}`), expected);
  }
});

test("the types, the example and the manual pass tsc and the linter", () => {
  succeed("node_modules/.bin/tsc", []);
  succeed(join(WYCL_CHECKOUT, "js/node_modules/.bin/biome"), ["lint", "--error-on-warnings", "manual"]);
});

test("the package holds its manual, and the pages that it links to", () => {
  const read = (page) => readFileSync(join("node_modules/wycl/docs", page), "utf8");
  const pages = Array.from(read("javascript.md").matchAll(/\]\(([^)#]+)/g), ([, page]) => page);
  assert.ok(pages.length > 5);
  for (const page of pages) assert.match(read(page), /^# /);
});

test("the size and the licence", (context) => {
  const [wasm, script] = ["wasm", "js"].map(
    (kind) => gzipSync(readFileSync(`node_modules/wycl/dist/wycl.${kind}`), { level: 9 }).length,
  );
  context.diagnostic(`gzipped: ${wasm} bytes of wasm and ${script} of JavaScript`);
  assert.match(readFileSync("node_modules/wycl/LICENSE-MIT", "utf8"), /Permission/);
  assert.ok(wasm + script < MAX_GZIPPED_BYTES);
});
