// The demo that cross-filters a table.

import { Chart } from "./chart.js";
import { $, counted } from "./dom.js";
import { crossFilter } from "./jobs.js";

/** @type {import("./chart.js").Column[]} */
const COLUMNS = [
  { title: "Hour of departure", bins: 48, range: [0, 24] },
  { title: "Delay in minutes", bins: 50, range: [-40, 160] },
  { title: "Distance in km", bins: 48, range: [0, 4800] },
];

/** @param {import("wycl").Gpu} gpu @returns {import("./demo.js").Demo} */
export function filter(gpu) {
  /** @type {import("./demo.js").Controls | undefined} */
  let controls;
  let [columns, clock] = [[], 0];
  const onBrush = () => {
    controls?.pause();
    controls?.redraw();
  };
  const charts = COLUMNS.map((column) => new Chart(column, onBrush));
  const sweep = () => charts[0].set([0, 4].map((offset) => 12.5 + 7.5 * Math.sin(0.6 * clock) + offset));
  const brushes = () => charts.map(({ brush }) => brush);
  sweep();
  $("charts").append(...charts.map(({ figure }) => figure));
  $("filter-clear").onclick = () => {
    for (const chart of charts) chart.set();
    onBrush();
  };

  return {
    sizes: [250_000, 2_000_000, 5_000_000, 20_000_000],
    data: "flights",
    rival: "crossFilter",
    method: "Each time is a median, from a move to the counts in JavaScript. JavaScript makes one pass, in a worker.",
    agree: (own, rivals) => String(own) === String(rivals),

    async load(data, given) {
      controls = given;
      for (const { values } of columns) values.destroy();
      columns = COLUMNS.map((column, n) => ({ ...column, values: gpu.array(data[n]) }));
      await crossFilter(gpu, columns, brushes()).ready();
    },

    async frame(seconds) {
      clock += seconds;
      if (seconds > 0) sweep();
      const [argument, start] = [{ columns: COLUMNS, brushes: brushes() }, performance.now()];
      const answer = await crossFilter(gpu, columns, argument.brushes).read();
      const [milliseconds, [[rows], ...histograms]] = [performance.now() - start, answer];
      for (const [n, chart] of charts.entries()) chart.show(histograms[n], argument.brushes[n]);
      $("filter-count").textContent = `${counted(rows)} of ${counted(columns[0].values.size)} flights are brushed`;
      return { milliseconds, argument, answer };
    },
  };
}
