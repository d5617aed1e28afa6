// Opens headless Chromium with WebGPU, and serves it the present folder.

import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";
import { preview } from "vite";

const FLAGS = ["--enable-unsafe-webgpu", "--disable-gpu-watchdog", "--disable-quic", "--disable-background-networking"];
/** With no GPU, drawing to a canvas loses the device unless all of Chromium is on SwiftShader. */
export const SOFTWARE = [
  "--use-webgpu-adapter=swiftshader",
  "--use-vulkan=swiftshader",
  "--use-angle=swiftshader",
  "--enable-features=Vulkan",
];

export function launch(flags = []) {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: [...FLAGS, ...flags] });
}

/** Vite's preview sends files as they are. */
export function serve(folder) {
  return preview({
    configFile: false,
    logLevel: "error",
    appType: "mpa",
    build: { outDir: folder },
    preview: { host: "127.0.0.1", port: 0 },
  });
}

/** What the page at `path` puts in `globalThis.outcome`, once that has settled. */
export async function outcomeOf(browser, server, path) {
  const page = await browser.newPage();
  const failed = new Promise((_, reject) => page.on("pageerror", reject));
  const settled = async () => {
    await page.goto(new URL(path, server.resolvedUrls.local[0]).href);
    await page.waitForFunction(() => "outcome" in globalThis, undefined, { timeout: 120_000, polling: 100 });
    return page.evaluate(() => globalThis.outcome);
  };
  return Promise.race([settled(), failed]).finally(() => page.close());
}
