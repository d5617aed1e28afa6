// Pictures of arrays.

/** Maps the finite values onto 0 to 1. @param {ArrayLike<number>} values */
function scaleOf(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return (value) => (value - low) / (high - low || 1);
}

/** @param {HTMLCanvasElement} canvas @param {ArrayLike<number>} values @param {number[]} shape */
export function heatMap(canvas, values, [rows, columns]) {
  const [image, scale] = [new ImageData(columns, rows), scaleOf(values)];
  for (let n = 0; n < values.length; n++) {
    const level = scale(values[n]);
    image.data.set([20 + 235 * level ** 2, 30 + 200 * level, 90 + 110 * Math.sin(3 * level), 255], 4 * n);
  }
  show(canvas, image);
}

/** @param {HTMLCanvasElement} canvas @param {ImageData} image */
export function show(canvas, image) {
  Object.assign(canvas, { width: image.width, height: image.height, hidden: false });
  canvas.getContext("2d").putImageData(image, 0, 0);
}

/** @param {HTMLCanvasElement} canvas @param {ArrayLike<number>} values */
export function linePlot(canvas, values) {
  const [width, height, scale] = [900, 420, scaleOf(values)];
  const pen = Object.assign(canvas, { width, height, hidden: false }).getContext("2d");
  values.forEach((value, n) => pen.lineTo((n * width) / (values.length - 1), 10 + (1 - scale(value)) * (height - 20)));
  Object.assign(pen, { strokeStyle: "#1098ad", lineWidth: 4, lineJoin: "round" }).stroke();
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
