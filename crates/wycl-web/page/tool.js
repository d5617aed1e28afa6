// The tool for a visitor's own file.

import { $, guarded } from "./dom.js";
import { mark, show } from "./draw.js";
import { fromFile, hills } from "./load.js";
import { VERBS } from "./verbs.js";

const VALUES_IN_TEXT = 12;

/** @type {import("wycl").Gpu} */
let gpu;
/** @type {import("./load.js").Data | undefined} */
let data;
/** The number of results asked for. Only the latest may show its values or its error. */
let requests = 0;

/** @param {import("./load.js").Data} loaded */
async function use(loaded) {
  data?.array.destroy();
  data = loaded;
  $("data").textContent = `${data.name} ${data.view.dtype} [${data.view.shape.join(", ")}]`;
  $("image").hidden = !data.picture;
  await compute();
}

/** @param {File | undefined} file */
async function load(file) {
  if (file) await use(await fromFile(gpu, file));
}

/** @param {import("./verbs.js").Answer} answer */
function textOf({ values, shape, dtype }) {
  const isShort = dtype.includes("f") && dtype !== "f64";
  const text = (/** @type {number} */ value) =>
    dtype === "bool" ? value !== 0 : isShort ? Number(value.toPrecision(7)) : value;
  const first = Array.from(values.slice(0, VALUES_IN_TEXT), text).join(", ");
  return shape.length > 0
    ? `shape [${shape.join(", ")}]: ${first}${values.length > VALUES_IN_TEXT ? ", …" : ""}`
    : first;
}

async function compute() {
  const request = ++requests;
  const [verb, name] = [$("verb").value, $("operator").value];
  const hasOperator = verb === "reduce" || verb === "scan";
  const axesText = hasOperator ? $("axes").value.trim() : "";
  $("operands").hidden = !hasOperator;
  $("editor").hidden = !hasOperator || name !== "custom";
  $("plot").hidden = true;
  $("result").textContent = $("meaning").textContent = "";
  if (data.picture) show($("image"), data.picture);
  if (!/^(all|-?\d(\s*,\s*-?\d)*)?$/.test(axesText)) throw new Error("Axes are numbers between commas, such as 0,1.");
  const axes = ["", "all"].includes(axesText) ? undefined : axesText.split(",").map(Number);

  const operator = name === "custom" ? { combine: $("wgsl").value } : name;
  $("meaning").textContent = "Compiling and computing…";
  const answer = await VERBS[verb]({ x: data.view, operator, axes }).catch((error) => {
    if (request !== requests) return;
    $("meaning").textContent = "";
    throw error;
  });
  if (request !== requests) return;
  $("meaning").textContent = `${answer.meaning}:`;
  $("result").textContent = textOf(answer);
  answer.plot?.($("plot"));
  if (data.picture && answer.places) mark($("image"), answer.places);
}

/** @param {import("wycl").Gpu} opened */
export function startTool(opened) {
  gpu = opened;
  $("form").onsubmit = $("verb").onchange = $("operator").onchange = guarded(compute);
  $("generate").onclick = guarded(() => use(hills(gpu)));
  $("file").onchange = guarded(() => load($("file").files[0]));
  document.ondragover = (event) => event.preventDefault();
  document.ondrop = guarded((event) => load(event.dataTransfer.files[0]));
  $("generate").click();
}
