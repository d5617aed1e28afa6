import { run } from "/cases/index.js";
import * as wycl from "/node_modules/wycl/dist/wycl.js";

postMessage(await run(wycl, navigator.gpu, /buffers/));
