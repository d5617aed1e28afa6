// What is timed, and its right answer.

/** @param {Float32Array} values @param {number} length */
const rows = (values, length) =>
  Array.from({ length: values.length / length }, (_, row) => values.subarray(row * length, (row + 1) * length));

export const K = 40;
/** The calls in one round of the case `sums`. */
export const IN_A_ROW = 1000;

/** @param {Float32Array} values */
const sum = (values) => [values.reduce((total, value) => total + value, 0)];

/** @type {Record<string, (values: Float32Array, length: number) => ArrayLike<number>>} */
export const REFERENCES = {
  sum,
  sums: sum,
  argmax: (values, length) =>
    rows(values, length).map((row) => row.reduce((best, value, at) => (value > row[best] ? at : best), 0)),
  cumsum(values) {
    const sums = Float64Array.from(values);
    for (let at = 1; at < sums.length; at++) sums[at] += sums[at - 1];
    return sums;
  },
  topk: (values, length) => rows(values, length).flatMap((row) => [...row.toSorted().slice(-K).reverse()]),
  sort: (values) => values.toSorted(),
};

export const CASES = [
  ["sum", [1000]],
  ["sums", [1000]],
  ["sum", [2 ** 24]],
  ["argmax", [32, 50257]],
  ["argmax", [65536, 64]],
  ["cumsum", [2 ** 20]],
  ["topk", [1, 50257]],
  ["topk", [16, 50257]],
  ["sort", [2 ** 20]],
];
