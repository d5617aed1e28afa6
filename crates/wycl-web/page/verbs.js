// What the page can find. Each gives its values, and how to show them.

import { barPlot, heatMap, linePlot } from "./draw.js";

const MAX_RESULTS = 1 << 22;
const MAX_SIDE = 16384;
const [BINS, BRIGHTEST] = [64, 200];

/** @typedef {{ x: import("wycl").GpuArray, operator: import("wycl").Operator, axes?: number[] }} Request */
/** @typedef {{ values: ArrayLike<number | bigint>, shape: readonly number[], dtype: string, meaning: string, plot?: (canvas: HTMLCanvasElement) => void, places?: number[][] }} Answer */

/** @param {import("wycl").Call} call @param {string} title @param {string} meaning @returns {Promise<Answer>} */
async function plotted(call, title, meaning) {
  const { shape, dtype, size } = call;
  if (size > MAX_RESULTS) throw new Error(`That gives ${size} results, and this page shows at most ${MAX_RESULTS}.`);
  const values = await call.read();
  const plot = (/** @type {HTMLCanvasElement} */ canvas) => {
    const numbers = Float64Array.from(values, Number);
    if (shape.length === 1 && size > 1) linePlot(canvas, numbers, title);
    if (shape.length === 2 && size > 0 && Math.max(...shape) <= MAX_SIDE) heatMap(canvas, numbers, shape);
  };
  return { values, shape, dtype, meaning, plot };
}

/** @param {import("wycl").GpuArray} x @param {number} index */
const placeOf = (x, index) => [Math.floor(index / x.shape[1]), index % x.shape[1]];

/** @param {Request} request */
const described = ({ operator, axes }) =>
  `${typeof operator === "string" ? operator : "result of your WGSL"} ${axes ? `along ${axes.length > 1 ? "axes" : "axis"} ${axes.join(", ")}` : "of all values"}`;

/** @type {Record<string, (request: Request) => Promise<Answer>>} */
export const VERBS = {
  async reduce({ x, operator, axes }) {
    const answer = await plotted(x.reduce(operator, { axis: axes }), "result", `The ${described({ operator, axes })}`);
    if (operator !== "argmax" && operator !== "argmin") return answer;
    const alongRows = Math.abs(axes?.[0]) === 1;
    const place = (/** @type {number} */ index, /** @type {number} */ n) =>
      answer.shape.length === 0 ? placeOf(x, index) : alongRows ? [n, index] : [index, n];
    const places = Array.from(answer.values, place);
    const where =
      x.shape.length === 2 && answer.shape.length === 0
        ? `is in row ${places[0][0]}, column ${places[0][1]}. Its index is`
        : "has the index";
    const meaning = `The ${described({ operator: operator === "argmax" ? "greatest value" : "least value", axes }).replace(" of all values", "")} ${where}`;
    return { ...answer, meaning, places };
  },

  async scan({ x, operator, axes }) {
    if (axes?.length > 1) throw new Error("A running reduction takes one axis, or all.");
    return plotted(
      x.scan(operator, { axis: axes?.[0] }),
      "running result",
      `The running ${described({ operator, axes })}`,
    );
  },

  async histogram({ x }) {
    const { counts, edges } = await x.histogramWithEdges({ bins: BINS }).read();
    const meaning = `The number of values in each of ${BINS} even bins`;
    return { values: counts, shape: [BINS], dtype: "u32", meaning, plot: (canvas) => barPlot(canvas, counts, edges) };
  },

  async top({ x }) {
    const { values, indices } = await x.topk(Math.min(BRIGHTEST, x.size)).read();
    return {
      values,
      shape: [values.length],
      dtype: x.dtype,
      meaning: `The ${values.length} greatest values`,
      places: Array.from(indices, (index) => placeOf(x, index)),
    };
  },

  sort: ({ x }) => plotted(x.sort(), "value", "All values, from the least"),
};
