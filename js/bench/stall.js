// Prints a page's longest frame while a sort compiles and runs, in Chromium on its software adapter.

import { launch, outcomeOf, SOFTWARE, serve } from "./chromium.js";

const WAYS = {
  read: "read, of a private array",
  ready: "ready, and then writeTo a buffer",
  unready: "writeTo a buffer at once",
};

const server = await serve(".");
for (const [way, title] of Object.entries(WAYS)) {
  // A browser of its own has compiled nothing.
  const browser = await launch(SOFTWARE);
  console.log(
    `longest frame\t${title}\t${await outcomeOf(browser, server, `stall.html?${way}`).finally(() => browser.close())}`,
  );
}
await server.close();
