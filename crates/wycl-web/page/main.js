import { heatMap, linePlot, mark, show } from "./draw.js";
import init, { Gpu } from "./wycl_web.js";

const $ = (/** @type {string} */ id) => document.getElementById(id);
const MAX_SIDE = 16384;
const NO_WEBGPU =
  "No WebGPU. Use a current Chrome, Edge, Safari or Firefox, over https or on localhost. " +
  "On Linux, WebGPU may have to be enabled in the browser's flags.";
let gpu, adapterName;
/** The data's picture, if it has one. @type {ImageData | null} */
let picture = null;
/** The number of reductions asked for. Only the latest may show its result or its error. */
let requests = 0;

/** Wraps a handler, so that its failure is shown and the page goes on. */
const guarded = (handler) => async (event) => {
  event?.preventDefault();
  $("error").hidden = true;
  try {
    await handler(event);
  } catch (error) {
    Object.assign($("error"), { textContent: error.message ?? error, hidden: false });
  }
};

/** @param {string} description @param {ImageData | null} image */
async function loaded(description, image) {
  picture = image;
  $("data").textContent = description;
  $("image").hidden = !picture;
  await reduce();
}

async function generate() {
  const [rows, columns] = [360, 540];
  const height = (y, x) => Math.sin(x / 41) * Math.cos(y / 33) + 1.5 * Math.exp(-((x - 330) ** 2 + (y - 190) ** 2) / 9000);
  const values = Float32Array.from({ length: rows * columns }, (_, n) => height(Math.floor(n / columns), n % columns));
  heatMap($("image"), values, [rows, columns]);
  await loaded(`hills: ${gpu.load_matrix(values, rows, columns)}`, $("image").getContext("2d").getImageData(0, 0, columns, rows));
}

/** @param {File | undefined} file */
async function load(file) {
  if (!file) return;
  const checkSize = (bytes) => {
    if (bytes > gpu.max_bytes()) throw new Error(`it is too large: ${bytes} bytes, and this page takes ${gpu.max_bytes()}`);
  };
  let description, image = null;
  try {
    checkSize(file.size);
    if (file.type.startsWith("image/")) {
      const bitmap = await createImageBitmap(file);
      const { width, height } = bitmap;
      checkSize(4 * width * height);
      const pen = new OffscreenCanvas(width, height).getContext("2d");
      pen.drawImage(bitmap, 0, 0);
      image = pen.getImageData(0, 0, width, height);
      const brightness = (_, n) => 0.2126 * image.data[4 * n] + 0.7152 * image.data[4 * n + 1] + 0.0722 * image.data[4 * n + 2];
      description = `brightness, ${gpu.load_matrix(Float32Array.from({ length: width * height }, brightness), height, width)}`;
    } else {
      description = gpu.load_npy(new Uint8Array(await file.arrayBuffer()));
    }
  } catch (error) {
    throw new Error(`Cannot read ${file.name}: ${error.message}`);
  }
  await loaded(`${file.name}: ${description}`, image);
}

async function reduce() {
  const request = ++requests;
  const [name, axesText] = [$("operator").value, $("axes").value.trim()];
  $("editor").hidden = name !== "custom";
  $("plot").hidden = true;
  $("result").textContent = "";
  if (picture) show($("image"), picture);
  if (!/^(all|-?\d(\s*,\s*-?\d)*)?$/.test(axesText)) throw new Error("Axes are numbers between commas, such as 0,1.");
  const axes = ["", "all"].includes(axesText) ? undefined : Int32Array.from(axesText.split(","), Number);

  const answer = await gpu.reduce(name, $("wgsl").value, axes).catch((error) => {
    if (request === requests) throw error;
  });
  if (request !== requests) return answer?.free();
  const { shape, numbers, texts } = answer;
  answer.free();
  const more = numbers.length > texts.length ? ", …" : "";
  $("result").textContent = shape.length ? `shape [${shape.join(", ")}]: ${texts.join(", ")}${more}` : texts[0];
  if (shape.length === 1 && numbers.length > 1) linePlot($("plot"), numbers);
  if (shape.length === 2 && shape.every((len) => len > 0 && len <= MAX_SIDE)) heatMap($("plot"), numbers, shape);
  if (picture && name.startsWith("arg")) {
    const alongRows = axes?.length === 1 && Math.abs(axes[0]) === 1;
    const place = (index, n) => (!shape.length ? [Math.floor(index / picture.width), index % picture.width] : alongRows ? [n, index] : [index, n]);
    mark($("image"), Array.from(numbers, place));
  }
}

/** A handler that runs `job` alone, and gives it a way to report a step out of a total. */
const reporting = (job) => guarded(async () => {
  const busy = (disabled) => ["check", "sweep"].forEach((id) => ($(id).disabled = disabled));
  $("report").textContent = `${adapterName}\n${navigator.userAgent}\n`;
  $("progress").value = 0;
  busy(true);
  await job((total, line) => {
    Object.assign($("progress"), { max: total, value: $("progress").value + 1 });
    if (line) $("report").append(`${line}\n`);
  }).finally(() => busy(false));
});

$("form").onsubmit = $("operator").onchange = guarded(reduce);
$("generate").onclick = guarded(generate);
$("file").onchange = guarded(() => load($("file").files[0]));
document.ondragover = (event) => event.preventDefault();
document.ondrop = guarded((event) => gpu && load(event.dataTransfer.files[0]));
$("copy").onclick = guarded(() => navigator.clipboard.writeText($("report").textContent));
$("check").onclick = reporting(async (step) => $("report").append(await gpu.check(new URLSearchParams(location.search).get("only") ?? "", step)));
$("sweep").onclick = reporting(async (step) => {
  const powers = [12, 16, 20, 22, 24];
  for (const power of powers) step(powers.length, `sum of 2^${power} f32: ${(await gpu.bandwidth(2 ** power)).toPrecision(3)} GB/s`);
});

guarded(async () => {
  await init();
  gpu = navigator.gpu && (await Gpu.open().catch(() => null));
  // Browsers withhold the model, but tell its maker and family.
  const info = gpu && (await navigator.gpu.requestAdapter({ powerPreference: "high-performance" }))?.info;
  adapterName = info?.description || [info?.vendor, info?.architecture].join(" ").trim() || "unnamed";
  $("adapter").textContent = gpu ? `Adapter: ${adapterName}` : NO_WEBGPU;
  document.querySelector("main").hidden = !gpu;
  if (gpu) await generate();
})();
