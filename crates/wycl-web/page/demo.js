// What both demos have: a size, a loop of frames that rests when it can, and a race against plain JavaScript.

import { $, counted, element } from "./dom.js";

/**
 * @typedef {{ milliseconds: number, argument: unknown, answer: unknown }} Frame
 * @typedef {object} Demo
 * @property {number[]} sizes for slow, middling and fast adapters, and then any others
 * @property {string} data the task of `plain.js` that makes the data
 * @property {string} rival its task that does a frame's work, given the frame's argument
 * @property {string} method how the times are taken
 * @property {(data: unknown, controls: Controls) => Promise<void>} load
 * @property {(seconds: number) => Promise<Frame>} frame is given the time that has been played since the last
 * @property {(own: unknown, rivals: unknown) => boolean} agree
 * @typedef {{ redraw(): void, pause(): void }} Controls
 */

const [TIMES_KEPT, REST_MILLISECONDS, LONGEST_STEP_SECONDS] = [15, 500, 0.25];

/** The demos take turns, so that the time of one holds no work of another's. @type {Promise<unknown>} */
let turn = Promise.resolve();

/** @param {() => Promise<Frame>} frame */
function inTurn(frame) {
  const result = turn.then(frame);
  turn = result.catch(() => {});
  return result;
}

/** A line with the median of its latest times. @param {string} title */
function lane(title) {
  const [bar, text] = [element("i"), element("b", {}, "…")];
  return { bar, text, nodes: [element("span", {}, title), bar, text], times: /** @type {number[]} */ ([]) };
}

/** @param {ReturnType<typeof lane>[]} lanes */
function showRace(lanes) {
  const medians = lanes.map(({ times }) => times.toSorted((a, b) => a - b)[times.length >> 1] ?? 0);
  for (const [n, { bar, text, times }] of lanes.entries()) {
    times.splice(0, times.length - TIMES_KEPT);
    text.textContent = times.length > 0 ? `${medians[n].toFixed(medians[n] < 10 ? 1 : 0)} ms` : "…";
    bar.style.width = `${(100 * medians[n]) / Math.max(...medians, 0.1)}%`;
  }
}

/**
 * Runs the demo in the section `name`. It rests while `isHeld` is set on the result.
 * @param {string} name @param {Demo} demo @param {Promise<number>} tier
 */
export function start(name, demo, tier) {
  const [curtain, play, size] = ["curtain", "play", "size"].map((part) => $(`${name}-${part}`));
  const [worker, lanes, note] = [
    new Worker("plain.js"),
    [lane("wycl"), lane("JavaScript")],
    element("small", {}, demo.method),
  ];
  const state = {
    isHeld: false,
    isInSight: true,
    isPlaying: false,
    isStale: true,
    isRacing: false,
    unraced: undefined,
    loaded: 0,
  };

  const ask = (/** @type {string} */ task, /** @type {unknown} */ argument) =>
    new Promise((resolve, reject) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = ({ data }) => resolve(data);
      worker.onerror = ({ message }) => reject(new Error(message ?? "the page's worker did not start"));
      worker.postMessage({ task, argument }, [port2]);
    });
  const cover = (/** @type {string} */ text) => Object.assign(curtain, { textContent: text, hidden: !text });
  const setPlaying = (/** @type {boolean} */ isPlaying) => {
    [state.isPlaying, play.textContent] = [isPlaying, isPlaying ? "Pause" : "Play"];
  };
  const controls = { redraw: () => Object.assign(state, { isStale: true }), pause: () => setPlaying(false) };

  async function load() {
    Object.assign(state, { loaded: Number(size.value), isStale: true, unraced: undefined });
    cover("Making the data…");
    const { answer } = await ask(demo.data, state.loaded);
    cover("Compiling shaders…");
    await demo.load(answer, controls);
    for (const { times } of lanes) times.length = 0;
  }

  /** It rests after each, so that it takes little from the page. @param {Frame} frame */
  async function race({ argument, answer }) {
    Object.assign(state, { isRacing: true, unraced: undefined });
    const rival = await ask(demo.rival, argument);
    lanes[1].times.push(rival.milliseconds);
    note.textContent = `${demo.agree(answer, rival.answer) ? "Their answers agree." : "Their answers differ!"} ${demo.method}`;
    showRace(lanes);
    setTimeout(() => Object.assign(state, { isRacing: false }), REST_MILLISECONDS);
  }

  async function loop() {
    cover("Compiling shaders, and timing the adapter…");
    size.value = demo.sizes[await tier];
    for (let last = performance.now(); ; ) {
      const now = await new Promise(requestAnimationFrame);
      const seconds = Math.min(Math.max(now - last, 0) / 1000, LONGEST_STEP_SECONDS);
      last = now;
      if (state.isHeld) continue;
      if (state.loaded !== Number(size.value)) await load();
      if (state.isStale || (state.isPlaying && state.isInSight)) {
        state.isStale = false;
        state.unraced = await inTurn(() => demo.frame(state.isPlaying ? seconds : 0));
        lanes[0].times.push(state.unraced.milliseconds);
        showRace(lanes);
        cover("");
      }
      if (state.unraced && !state.isRacing) race(state.unraced);
    }
  }

  $(`${name}-race`).append(...lanes.flatMap(({ nodes }) => nodes), note);
  size.append(...demo.sizes.map((value) => element("option", { value }, counted(value))));
  play.onclick = () => setPlaying(!state.isPlaying);
  setPlaying(!matchMedia("(prefers-reduced-motion)").matches);
  new IntersectionObserver((entries) => Object.assign(state, { isInSight: entries.at(-1).isIntersecting })).observe(
    $(name),
  );
  loop().catch((error) => cover(`It has stopped: ${error.message}`));
  return state;
}
