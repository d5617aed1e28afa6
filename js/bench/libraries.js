// Each library uploads the values, and gives the calls that its user would write to get a result into JavaScript.

import { IN_A_ROW, K } from "./work.js";

/** @typedef {Record<string, () => Promise<ArrayLike<number>>>} Calls */

/** Starts many calls and drops their results, but for the last. @param {() => void} drop @param {Calls[string]} read */
const inARow = (drop, read) => () => {
  for (let n = 1; n < IN_A_ROW; n++) drop();
  return read();
};

/** @type {Record<string, () => Promise<(values: Float32Array, shape: number[]) => Calls>>} */
export const LIBRARIES = {
  async wycl() {
    const gpu = await (await import("wycl")).open();
    return (values, shape) => {
      const x = gpu.array(values, { shape });
      const sum = () => x.sum().read();
      return {
        sum,
        sums: inARow(() => x.sum().run().destroy(), sum),
        argmax: () => x.argmax({ axis: 1 }).read(),
        cumsum: () => x.cumsum().read(),
        topk: async () => (await x.topk(K, { axis: 1 }).read()).values,
        sort: () => x.sort().read(),
      };
    };
  },

  async "jax-js"() {
    const { defaultDevice, init, jit, lax, numpy } = await import("@jax-js/jax");
    await init("webgpu");
    defaultDevice("webgpu");
    return (values, shape) => {
      const x = numpy.array(values, { shape, device: "webgpu" });
      const compiled = (/** @type {Function} */ work) => {
        const run = jit(work);
        return () => run(x.ref);
      };
      const [sum, argmax, cumsum, top, sort] = [
        (/** @type {unknown} */ all) => numpy.sum(all),
        (/** @type {unknown} */ rows) => numpy.argmax(rows, 1),
        (/** @type {unknown} */ all) => numpy.cumsum(all),
        (/** @type {unknown} */ rows) => lax.topK(rows, K),
        (/** @type {unknown} */ all) => numpy.sort(all),
      ].map(compiled);
      return {
        sum: () => sum().data(),
        // It computes only what is asked for.
        async sums() {
          const earlier = Array.from({ length: IN_A_ROW - 1 }, sum);
          await Promise.all(earlier.map((result) => result.blockUntilReady()));
          for (const result of earlier) result.dispose();
          return sum().data();
        },
        argmax: () => argmax().data(),
        cumsum: () => cumsum().data(),
        topk: async () => (await Promise.all(top().map((/** @type {{ data(): unknown }} */ part) => part.data())))[0],
        sort: () => sort().data(),
      };
    };
  },

  async "TensorFlow.js"() {
    const tf = await import("@tensorflow/tfjs-core");
    await import("@tensorflow/tfjs-backend-webgpu");
    if (!(await tf.setBackend("webgpu"))) throw new Error("it has no WebGPU");
    // It would keep a small tensor on the host, and do the work there.
    tf.env().set("WEBGPU_CPU_FORWARD", false);
    const read = (/** @type {{ data(): Promise<Float32Array>, dispose(): void }} */ result) =>
      result.data().finally(() => result.dispose());
    return (values, shape) => {
      const x = tf.add(tf.tensor(values, shape), 0);
      const sum = () => read(tf.sum(x));
      return {
        sum,
        sums: inARow(() => tf.sum(x).dispose(), sum),
        argmax: () => read(tf.argMax(x, 1)),
        cumsum: () => read(tf.cumsum(x)),
        topk: async () => (await Promise.all(Object.values(tf.topk(x, K)).map(read)))[0],
      };
    };
  },
};
