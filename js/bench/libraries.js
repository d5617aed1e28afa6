// Each library uploads the values, and gives the calls that its user would write to get a result into JavaScript.

import { K } from "./work.js";

/** @typedef {Record<string, () => Promise<ArrayLike<number>>>} Calls */

/** @type {Record<string, (values: Float32Array, shape: number[]) => Promise<Calls>>} */
export const LIBRARIES = {
  async wycl(values, shape) {
    const x = (await (await import("wycl")).open()).array(values, { shape });
    return {
      sum: () => x.sum().read(),
      argmax: () => x.argmax({ axis: 1 }).read(),
      cumsum: () => x.cumsum().read(),
      topk: async () => (await x.topk(K, { axis: 1 }).read()).values,
      sort: () => x.sort().read(),
    };
  },

  async "jax-js"(values, shape) {
    const { defaultDevice, init, jit, lax, numpy } = await import("@jax-js/jax");
    await init("webgpu");
    defaultDevice("webgpu");
    const x = numpy.array(values, { shape, device: "webgpu" });
    const compiled = (/** @type {Function} */ work) => {
      const run = jit(work);
      return () => run(x.ref).data();
    };
    const top = jit((/** @type {unknown} */ rows) => lax.topK(rows, K));
    return {
      sum: compiled((/** @type {unknown} */ all) => numpy.sum(all)),
      argmax: compiled((/** @type {unknown} */ rows) => numpy.argmax(rows, 1)),
      cumsum: compiled((/** @type {unknown} */ all) => numpy.cumsum(all)),
      topk: async () =>
        (await Promise.all(top(x.ref).map((/** @type {{ data(): unknown }} */ part) => part.data())))[0],
      sort: compiled((/** @type {unknown} */ all) => numpy.sort(all)),
    };
  },

  async "TensorFlow.js"(values, shape) {
    const tf = await import("@tensorflow/tfjs-core");
    await import("@tensorflow/tfjs-backend-webgpu");
    await tf.setBackend("webgpu");
    // It would keep a small tensor on the host, and do the work there.
    tf.env().set("WEBGPU_CPU_FORWARD", false);
    const x = tf.add(tf.tensor(values, shape), 0);
    const read = (/** @type {{ data(): Promise<Float32Array>, dispose(): void }} */ result) =>
      result.data().finally(() => result.dispose());
    return {
      sum: () => read(tf.sum(x)),
      argmax: () => read(tf.argMax(x, 1)),
      cumsum: () => read(tf.cumsum(x)),
      topk: async () => (await Promise.all(Object.values(tf.topk(x, K)).map(read)))[0],
    };
  },
};
