import { mark, show } from "./draw.js";
import { fromFile, hills } from "./load.js";
import { bandwidth, conformance, HOW_TO_SEND } from "./report.js";
import { VERBS } from "./verbs.js";
import * as wycl from "./wycl.js";

const $ = (/** @type {string} */ id) => document.getElementById(id);
const VALUES_IN_TEXT = 12;

/** @type {import("wycl").Gpu} */
let gpu;
/** @type {import("./load.js").Data | undefined} */
let data;
/** The number of results asked for. Only the latest may show its values or its error. */
let requests = 0;

/** Wraps a handler, so that its failure is shown and the page goes on. @param {(event?: Event) => unknown} handler */
const guarded = (handler) => async (/** @type {Event | undefined} */ event) => {
  event?.preventDefault();
  $("error").hidden = true;
  try {
    await handler(event);
  } catch (error) {
    Object.assign($("error"), { textContent: error.message ?? error, hidden: false });
  }
};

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
  if (file && gpu) await use(await fromFile(gpu, file));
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
  $("result").textContent = "";
  if (data.picture) show($("image"), data.picture);
  if (!/^(all|-?\d(\s*,\s*-?\d)*)?$/.test(axesText)) throw new Error("Axes are numbers between commas, such as 0,1.");
  const axes = ["", "all"].includes(axesText) ? undefined : axesText.split(",").map(Number);

  const operator = name === "custom" ? { combine: $("wgsl").value } : name;
  const answer = await VERBS[verb]({ x: data.view, operator, axes }).catch((error) => {
    if (request === requests) throw error;
  });
  if (request !== requests) return;
  $("result").textContent = textOf(answer);
  answer.plot?.($("plot"));
  if (data.picture && answer.places) mark($("image"), answer.places);
}

/** A handler that runs `job` alone, and adds what it finds to the report. @param {typeof bandwidth} job */
const reporting = (job) =>
  guarded(async () => {
    const setBusy = (/** @type {boolean} */ isBusy) => {
      $("check").disabled = $("sweep").disabled = isBusy;
    };
    const add = (/** @type {string} */ line) => line && $("report").append(`${line}\n`);
    if (!$("report").textContent) add(`${HOW_TO_SEND}\n\n${$("adapter").textContent}\n${navigator.userAgent}`);
    $("progress").value = 0;
    setBusy(true);
    const step = (/** @type {number} */ total, /** @type {string} */ line) => {
      Object.assign($("progress"), { max: total, value: $("progress").value + 1 });
      add(line);
    };
    add(await job(step, gpu).finally(() => setBusy(false)));
  });

$("form").onsubmit = $("verb").onchange = $("operator").onchange = guarded(compute);
$("generate").onclick = guarded(() => use(hills(gpu)));
$("file").onchange = guarded(() => load($("file").files[0]));
document.ondragover = (event) => event.preventDefault();
document.ondrop = guarded((event) => load(event.dataTransfer.files[0]));
$("copy").onclick = guarded(() => navigator.clipboard.writeText($("report").textContent));
$("check").onclick = reporting(conformance);
$("sweep").onclick = reporting(bandwidth);

try {
  gpu = await wycl.open();
  // Browsers withhold the model, but tell its maker and family.
  const info = gpu.device.adapterInfo;
  $("adapter").textContent =
    `Adapter: ${info?.description || [info?.vendor, info?.architecture].join(" ").trim() || "unnamed"}`;
  document.querySelector("main").hidden = false;
  await guarded(() => use(hills(gpu)))();
} catch (error) {
  $("adapter").textContent = error.message;
}
