// A worker that makes the demos' data, and does their work in plain JavaScript. Each demo has its own.

let [data, state] = [undefined, 1];

function uniform() {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return (state + 0.5) / 2 ** 32;
}

const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());

/** @param {() => number} draw @param {number} low @param {number} high */
function within(draw, low, high) {
  for (;;) {
    const value = draw();
    if (value >= low && value < high) return value;
  }
}

const TASKS = {
  /** Delays grow through the day, and long flights leave late. @param {number} rows */
  flights(rows) {
    data = [0, 1, 2].map(() => new Float32Array(rows));
    for (let row = 0; row < rows; row++) {
      const hour = within(() => (uniform() < 0.45 ? 8.5 + 2.2 * normal() : 17 + 3.4 * normal()), 0, 24);
      const isLong = uniform() < (hour > 19 ? 0.6 : 0.06);
      const distance = within(() => (isLong ? 3300 + 550 * normal() : 900 * Math.exp(0.55 * normal())), 0, 4800);
      const delay = within(() => 7 * normal() - distance / 300 - (2 + hour ** 2 / 9) * Math.log(uniform()), -40, 160);
      [data[0][row], data[1][row], data[2][row]] = [
        Math.floor(60 * hour) / 60,
        Math.floor(delay),
        Math.floor(distance),
      ];
    }
    return data;
  },

  /** A spiral of three arms. The fourth number of each point is its colour. @param {number} count */
  points(count) {
    data = new Float32Array(4 * count);
    for (let n = 0; n < count; n++) {
      const radius = uniform() ** 0.8;
      const [angle, spread] = [(2 * Math.PI * (n % 3)) / 3 + 5 * radius, 0.02 + 0.045 * uniform()];
      const [x, z] = [Math.cos(angle), Math.sin(angle)].map((along) => radius * along + spread * normal());
      data.set([x, (0.07 - 0.05 * radius) * normal(), z, radius + 0.09 * normal()], 4 * n);
    }
    return data;
  },

  /** One pass over the rows serves all three histograms. */
  crossFilter({ columns, brushes }) {
    const [[a, b, c], [[lowA, highA], [lowB, highB], [lowC, highC]]] = [data, brushes];
    const histograms = columns.map(({ bins }) => new Uint32Array(bins));
    const [countsA, countsB, countsC] = histograms;
    const [startA, startB, startC] = columns.map(({ range }) => range[0]);
    const [widthA, widthB, widthC] = columns.map(({ range, bins }) => (range[1] - range[0]) / bins);
    let rows = 0;
    for (let row = 0; row < a.length; row++) {
      const inA = a[row] >= lowA && a[row] < highA;
      const inB = b[row] >= lowB && b[row] < highB;
      const inC = c[row] >= lowC && c[row] < highC;
      if (inB && inC) countsA[((a[row] - startA) / widthA) | 0]++;
      if (inA && inC) countsB[((b[row] - startB) / widthB) | 0]++;
      if (inA && inB) countsC[((c[row] - startC) / widthC) | 0]++;
      if (inA && inB && inC) rows++;
    }
    return [Uint32Array.of(rows), ...histograms];
  },

  /** Each depth and its index make one 64-bit key, since a sort with a comparator would be far slower. @param {number[]} m */
  cullAndSort(m) {
    const keys = new BigUint64Array(data.length / 4);
    const [points, indices, depths] = [data, new Uint32Array(keys.buffer), new Float32Array(keys.buffer)];
    let count = 0;
    for (let at = 0; at < points.length; at += 4) {
      const x = points[at];
      const y = points[at + 1];
      const z = points[at + 2];
      const w = m[3] * x + m[7] * y + m[11] * z + m[15];
      if (Math.abs(m[0] * x + m[4] * y + m[8] * z + m[12]) >= w) continue;
      if (Math.abs(m[1] * x + m[5] * y + m[9] * z + m[13]) >= w) continue;
      indices[2 * count] = at / 4;
      depths[2 * count++ + 1] = w;
    }
    return keys.subarray(0, count).sort().length;
  },
};

self.onmessage = ({ data: { task, argument }, ports: [port] }) => {
  const start = performance.now();
  port.postMessage({ answer: TASKS[task](argument), milliseconds: performance.now() - start });
};
