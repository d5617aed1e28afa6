// A worker that runs the conformance suite, so that the page can stop it at any time.

import { rust } from "./rust.js";

self.onmessage = async ({ data: { brief, only } }) => {
  try {
    postMessage({ tally: await (await rust()).check(brief, only, (total, line) => postMessage({ total, line })) });
  } catch (error) {
    postMessage({ error: String(error.message ?? error) });
  }
};
