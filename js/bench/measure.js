import { LIBRARIES } from "./libraries.js";
import { CASES, REFERENCES } from "./work.js";

const [MIN_ROUNDS, MIN_MILLISECONDS, TOLERANCE] = [3, 1000, 1e-3];

export async function adapterName() {
  const { vendor, architecture } = (await navigator.gpu.requestAdapter({ powerPreference: "high-performance" })).info;
  return `${vendor} ${architecture}, ${navigator.userAgent}`;
}

/** The median milliseconds of one case, once its result is checked. @param {Record<string, string>} query */
export async function measure({ library, index }) {
  const [verb, shape] = CASES[index];
  let state = 1;
  const values = Float32Array.from({ length: shape.reduce((size, length) => size * length) }, () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return (state >>> 8) / 2 ** 24;
  });
  const call = (await LIBRARIES[library](values, shape))[verb];
  if (!call) return "has none";
  const [found, expected] = [await call(), REFERENCES[verb](values, shape.at(-1))];
  const slack = verb === "sum" || verb === "cumsum" ? TOLERANCE : 0;
  const isRight =
    found.length === expected.length &&
    found.every((value, at) => Math.abs(value - expected[at]) <= slack * expected[at]);
  if (!isRight) return "wrong";

  const times = [];
  for (const first = performance.now(); times.length < MIN_ROUNDS || performance.now() - first < MIN_MILLISECONDS; ) {
    const start = performance.now();
    await call();
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b)[times.length >> 1].toFixed(1);
}
