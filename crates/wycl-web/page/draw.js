// Pictures of arrays.

const [WIDTH, HEIGHT] = [900, 460];
/** The part of a plot within its axes. */
const FRAME = { left: 110, right: WIDTH - 40, top: 20, bottom: HEIGHT - 80 };
const INK = "#1098ad";

/** @typedef {[number, number]} Range */

/** The least and the greatest finite value, apart if they are equal. @param {Iterable<number>} values @returns {Range} */
function rangeOf(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  if (low > high) return [0, 1];
  return low < high ? [low, high] : [low, low + Math.max(1, Math.abs(low))];
}

/** Maps one range onto another. @param {Range} from @param {Range} to @returns {(value: number) => number} */
function scale([low, high], [start, end]) {
  return (value) => start + ((value - low) / (high - low)) * (end - start);
}

/** A few round numbers in a range. @param {Range} range @param {number} leastStep */
function ticks([low, high], leastStep) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = Math.max(leastStep, power * [1, 2, 5, 10].find((factor) => (high - low) / (factor * power) <= 6));
  const rounded = (/** @type {number} */ n) => Number(((Math.ceil(low / step) + n) * step).toPrecision(12));
  return Array.from({ length: 7 }, (_, n) => rounded(n)).filter((tick) => tick <= high);
}

/**
 * Clears the canvas and draws labelled axes. Returns its pen, and the pixel of a value on each axis.
 * @param {HTMLCanvasElement} canvas @param {{ range: Range, title: string, isIndex?: boolean }[]} axes
 */
function frame(canvas, [across, up]) {
  const pen = Object.assign(canvas, { width: WIDTH, height: HEIGHT, hidden: false }).getContext("2d");
  const x = scale(across.range, [FRAME.left, FRAME.right]);
  const y = scale(up.range, up.isIndex ? [FRAME.top, FRAME.bottom] : [FRAME.bottom, FRAME.top]);
  const label = (/** @type {number} */ tick) => (String(tick).length > 6 ? tick.toExponential(1) : String(tick));
  const { color } = getComputedStyle(canvas);
  Object.assign(pen, {
    font: "22px system-ui",
    fillStyle: color,
    strokeStyle: color,
    textBaseline: "middle",
    textAlign: "right",
  });
  pen.strokeRect(FRAME.left, FRAME.top, FRAME.right - FRAME.left, FRAME.bottom - FRAME.top);
  for (const tick of ticks(up.range, up.isIndex ? 1 : 0)) {
    pen.fillRect(FRAME.left - 7, y(tick) - 1, 7, 2);
    pen.fillText(label(tick), FRAME.left - 12, y(tick));
  }
  pen.textAlign = "center";
  for (const tick of ticks(across.range, across.isIndex ? 1 : 0)) {
    pen.fillRect(x(tick) - 1, FRAME.bottom, 2, 7);
    pen.fillText(label(tick), x(tick), FRAME.bottom + 24);
  }
  pen.fillText(across.title, (FRAME.left + FRAME.right) / 2, HEIGHT - 18);
  pen.rotate(-Math.PI / 2);
  pen.fillText(up.title, -(FRAME.top + FRAME.bottom) / 2, 12);
  pen.resetTransform();
  return { pen, x, y };
}

/** @param {Float64Array} values @param {readonly number[]} shape */
export function heatImage(values, [rows, columns]) {
  const [image, levelOf] = [new ImageData(columns, rows), scale(rangeOf(values), [0, 1])];
  for (let n = 0; n < values.length; n++) {
    const level = levelOf(values[n]);
    image.data.set([20 + 235 * level ** 2, 30 + 200 * level, 90 + 110 * Math.sin(3 * level), 255], 4 * n);
  }
  return image;
}

/** @param {HTMLCanvasElement} canvas @param {ImageData} image */
export function show(canvas, image) {
  Object.assign(canvas, { width: image.width, height: image.height, hidden: false });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

/** @param {HTMLCanvasElement} canvas @param {Float64Array} values @param {readonly number[]} shape */
export function heatMap(canvas, values, shape) {
  const { pen } = frame(canvas, [
    { range: [-0.5, shape[1] - 0.5], title: "column", isIndex: true },
    { range: [-0.5, shape[0] - 0.5], title: "row", isIndex: true },
  ]);
  const picture = show(document.createElement("canvas"), heatImage(values, shape));
  pen.imageSmoothingEnabled = false;
  pen.drawImage(picture, FRAME.left, FRAME.top, FRAME.right - FRAME.left, FRAME.bottom - FRAME.top);
}

/** @param {HTMLCanvasElement} canvas @param {Float64Array} values @param {string} title */
export function linePlot(canvas, values, title) {
  const { pen, x, y } = frame(canvas, [
    { range: [0, values.length - 1], title: "index", isIndex: true },
    { range: rangeOf(values), title },
  ]);
  for (let n = 0; n < values.length; n++) pen.lineTo(x(n), y(values[n]));
  Object.assign(pen, { strokeStyle: INK, lineWidth: 3, lineJoin: "bevel" }).stroke();
}

/** @param {HTMLCanvasElement} canvas @param {Uint32Array} counts @param {Float32Array | Float64Array} edges */
export function barPlot(canvas, counts, edges) {
  const { pen, x, y } = frame(canvas, [
    { range: rangeOf(edges), title: "value" },
    { range: rangeOf([0, ...counts]), title: "count" },
  ]);
  pen.fillStyle = INK;
  for (const [n, count] of counts.entries())
    pen.fillRect(x(edges[n]), y(count), x(edges[n + 1]) - x(edges[n]) - 1, y(0) - y(count));
}

/** Marks each [row, column]: a ring for one, dots for many. @param {HTMLCanvasElement} canvas @param {number[][]} places */
export function mark(canvas, places) {
  const pen = Object.assign(canvas.getContext("2d"), { strokeStyle: "#f03e3e", lineWidth: canvas.width / 150 });
  for (const [row, column] of places) {
    pen.beginPath();
    pen.arc(column + 0.5, row + 0.5, canvas.width / (places.length > 1 ? 600 : 35), 0, 2 * Math.PI);
    pen.stroke();
  }
}
