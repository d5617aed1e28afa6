// What the page can find. Each gives its values, and how to show them.

import { barPlot, heatMap, linePlot } from "./draw.js";

const MAX_RESULTS = 1 << 22;
const MAX_SIDE = 16384;
const [BINS, BRIGHTEST] = [64, 200];

/** @typedef {{ x: import("wycl").GpuArray, operator: import("wycl").Operator, axes?: number[] }} Request */
/** @typedef {{ values: ArrayLike<number | bigint>, shape: readonly number[], dtype: string, plot?: (canvas: HTMLCanvasElement) => void, places?: number[][] }} Answer */

/** @param {import("wycl").Call} call @param {string} title @returns {Promise<Answer>} */
async function plotted(call, title) {
  const { shape, dtype } = call;
  const size = shape.reduce((all, length) => all * length, 1);
  if (size > MAX_RESULTS) throw new Error(`That gives ${size} results, and this page shows at most ${MAX_RESULTS}.`);
  const values = await call.read();
  const plot = (/** @type {HTMLCanvasElement} */ canvas) => {
    const numbers = Float64Array.from(values, Number);
    if (shape.length === 1 && size > 1) linePlot(canvas, numbers, title);
    if (shape.length === 2 && size > 0 && Math.max(...shape) <= MAX_SIDE) heatMap(canvas, numbers, shape);
  };
  return { values, shape, dtype, plot };
}

/** @param {import("wycl").GpuArray} x @param {number} index */
const placeOf = (x, index) => [Math.floor(index / x.shape[1]), index % x.shape[1]];

/** @type {Record<string, (request: Request) => Promise<Answer>>} */
export const VERBS = {
  async reduce({ x, operator, axes }) {
    const answer = await plotted(x.reduce(operator, { axis: axes }), "result");
    if (operator !== "argmax" && operator !== "argmin") return answer;
    const alongRows = Math.abs(axes?.[0]) === 1;
    const place = (/** @type {number} */ index, /** @type {number} */ n) =>
      answer.shape.length === 0 ? placeOf(x, index) : alongRows ? [n, index] : [index, n];
    return { ...answer, places: Array.from(answer.values, place) };
  },

  async scan({ x, operator, axes }) {
    if (axes?.length > 1) throw new Error("A running reduction takes one axis, or all.");
    return plotted(x.scan(operator, { axis: axes?.[0] }), "running result");
  },

  async histogram({ x }) {
    const { counts, edges } = await x.histogramWithEdges({ bins: BINS }).read();
    return { values: counts, shape: [BINS], dtype: "u32", plot: (canvas) => barPlot(canvas, counts, edges) };
  },

  async top({ x }) {
    const { values, indices } = await x.topk(Math.min(BRIGHTEST, x.size)).read();
    return {
      values,
      shape: [values.length],
      dtype: x.dtype,
      places: Array.from(indices, (index) => placeOf(x, index)),
    };
  },

  sort: ({ x }) => plotted(x.sort(), "value"),
};
