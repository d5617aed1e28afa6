// A histogram with a brush, which a pointer or two fields can set.

import { counted, element } from "./dom.js";

/** @typedef {{ title: string, bins: number, range: [number, number] }} Column */

const TICKS = 4;

export class Chart {
  /** The values from the first number up to the second. @type {[number, number]} */
  brush = [-Infinity, Infinity];
  /** @type {HTMLElement} */
  figure;
  #column;
  #bars;
  #fields;
  #band = element("span", { hidden: true });
  #peak = element("small");

  /** @param {Column} column @param {() => void} onBrush is called when the visitor has changed the brush */
  constructor(column, onBrush) {
    const { title, bins, range } = column;
    const [low, high] = range;
    this.#column = column;
    this.#bars = Array.from({ length: bins }, () => element("i"));
    this.#fields = ["from", "up to"].map((end, n) =>
      element("input", {
        type: "number",
        step: (high - low) / bins,
        placeholder: range[n],
        ariaLabel: `${title}, ${end}`,
      }),
    );
    const plot = element("div", { className: "bars" }, ...this.#bars, this.#band, this.#peak);
    const ticks = Array.from({ length: TICKS + 1 }, (_, n) =>
      element("span", {}, counted(low + (n * (high - low)) / TICKS)),
    );
    const caption = element("figcaption", {}, element("b", {}, title), this.#fields[0], "to", this.#fields[1]);
    this.figure = element("figure", {}, caption, plot, element("div", { className: "ticks" }, ...ticks));

    caption.addEventListener("focusin", onBrush);
    caption.oninput = () => {
      this.brush = this.#fields.map(({ value }, n) => (value === "" ? (n ? Infinity : -Infinity) : Number(value)));
      onBrush();
    };
    const edgeAt = (/** @type {PointerEvent} */ { clientX }) => {
      const { left, width } = plot.getBoundingClientRect();
      return low + (Math.round(bins * Math.min(Math.max((clientX - left) / width, 0), 1)) * (high - low)) / bins;
    };
    plot.onpointerdown = (down) => {
      const drag = (/** @type {PointerEvent} */ move) => {
        const ends = [edgeAt(down), edgeAt(move)].sort((a, b) => a - b);
        this.set(ends[0] < ends[1] ? ends : undefined);
        onBrush();
      };
      plot.setPointerCapture(down.pointerId);
      plot.onpointermove = drag;
      // A touch that turns into a scroll is cancelled, and so changes nothing.
      plot.onpointerup = drag;
      plot.onlostpointercapture = () => Object.assign(plot, { onpointermove: null, onpointerup: null });
    };
  }

  /** With none, all rows count. @param {[number, number]} [brush] */
  set(brush) {
    this.brush = brush ?? [-Infinity, Infinity];
    for (const [n, field] of this.#fields.entries()) field.value = brush ? Number(brush[n].toFixed(1)) : "";
  }

  /** @param {Uint32Array} counts @param {[number, number]} brush */
  show(counts, brush) {
    const [[low, high], peak] = [this.#column.range, Math.max(...counts)];
    const [start, end] = brush.map((value) => Math.min(Math.max((value - low) / (high - low), 0), 1));
    for (const [n, bar] of this.#bars.entries()) {
      const middle = (n + 0.5) / counts.length;
      bar.style.height = `${(100 * counts[n]) / Math.max(peak, 1)}%`;
      bar.className = middle >= start && middle < end ? "" : "outside";
    }
    this.#peak.textContent = `tallest bar: ${counted(peak)} flights`;
    this.#band.hidden = !brush.some(Number.isFinite);
    Object.assign(this.#band.style, { left: `${100 * start}%`, width: `${100 * Math.max(end - start, 0)}%` });
  }
}
