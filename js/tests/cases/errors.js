import { bufferWith, equal, refused, USAGE } from "./support.js";

export default {
  async "bad arguments"({ gpu, wycl }) {
    const [x, flat, { device }] = [gpu.array([1, 2, 3, 4, 5, 6], { shape: [2, 3] }), gpu.array([1, 2]), gpu];
    const nested = [];
    nested.push(nested);
    const texture = (format, usage) => device.createTexture({ size: [4, 4], format, usage });
    const mistakes = {
      "invalid-argument": [
        ['sum has no option "axes"; it has axis', () => x.sum({ axes: 1 })],
        ["the options of sum must be an object", () => x.sum(1)],
        ["keepdims must be true or false", () => x.sum({ keepdims: 1 })],
        ["one of sum, prod", () => x.reduce("average")],
        ["ddof is only for", () => x.sum({ ddof: 1 })],
        ["axis and segments cannot", () => x.sum({ axis: 0, segments: [0, 1] })],
        ["k must be an integer", () => x.topk(1.5)],
        ["k is 7", () => x.topk(7)],
        ["from 0 to 1", () => x.quantile(Number.NaN)],
        ["must rise", () => x.histogram({ edges: [2, 1] }).read()],
        ["data[1] must be a value of the dtype u8, and not 256", () => gpu.array([1, 256], { dtype: "u8" })],
        ["and not 1.5", () => gpu.array([1.5], { dtype: "i64" })],
        ["flatten", () => gpu.array([[1], [2]])],
        ["data must be a typed array", () => gpu.array(null)],
        ["init is only for", () => x.argmax({ init: 1 })],
        ["one of several operators", () => x.reduce(["mean", "std"], { ddof: 1 })],
        [
          "type f32x2",
          () =>
            flat
              .map("x * k.x", { constants: { k: Float32Array.of(1, 2) } })
              .prepare(gpu.zeros(2))
              .set("k", 1),
        ],
        ["init[0]", () => x.sum({ init: "1" })],
        ["groups must be", () => flat.reduceByKey("sum", gpu.iota(2))],
        ["the keys must be a source", () => flat.reduceByKey("sum", [0, 1], { groups: 2 })],
        ["the output must be a GpuArray", () => x.sum().writeTo(new Float32Array(1))],
        ["the output indices must be", () => x.topk(2).writeTo({ values: flat })],
        ["a GPUCommandEncoder", () => flat.copy().prepare(gpu.zeros(2)).record(device)],
        ["has no constants", () => flat.copy().prepare(gpu.zeros(2)).set("scale", 1)],
        ["the option capacity must be", () => flat.repeat(gpu.iota(2))],
        ["one of that call's results", () => flat.take(x.topk(1))],
        ["and there is none", () => x.reduce({ combine: "a + k" }, { constants: { k: 1 } })],
        ["the constant k must be", () => x.map("x", { constants: { k: { mat5x5: [1] } } })],
        ["the constant k must be", () => x.map("x", { constants: { k: [[1, 2], [3]] } })],
        ["high must be an integer from 6 to 256", () => gpu.random(1).integers(1, { low: 5, high: 5, dtype: "u8" })],
        ["the seed must be", () => gpu.random(-1)],
        ["other than NaN", () => x.between(new Date(Number.NaN), 1)],
        ["one source or more", () => gpu.together([])],
        ["a GPUDevice", () => wycl.from({})],
      ],
      "invalid-axis": [
        ["axis 2 is out of range", () => x.sum({ axis: 2 })],
        ["and not 0.5", () => x.cumsum({ axis: 0.5 })],
        ["and not 4294967296", () => x.sum({ axis: 2 ** 32 })],
        ["repeated", () => x.sum({ axis: [0, -2] })],
        ["axis 5", () => x.slice({ axis: 5 })],
      ],
      "invalid-dtype": [
        ['and not "float32"', () => gpu.zeros(1, { dtype: "float32" })],
        ["reserved", () => gpu.zeros(1, { dtype: { type: "f32" } })],
        ["levels of arrays", () => gpu.zeros(1, { dtype: nested })],
        ["the dtype of raw bytes", () => gpu.array(new ArrayBuffer(4))],
        ["must have the dtype u32, and not f32", () => x.argmax().writeTo(gpu.zeros(1))],
        ["where must have the dtype bool", () => x.sum({ where: x })],
        ["the keys must have the dtype u32 or", () => flat.reduceByKey("sum", flat, { groups: 2 })],
        ["bit-or takes integers", () => x.reduce("bit-or")],
        ["pairs of scalars", () => x.reduce("covariance")],
        ["topk takes scalars", () => x.zip(x).topk(1)],
        ["a quantile takes scalars", () => x.zip(x).window("median", 2)],
        ["the indices must have the dtype u32 or", () => x.take(flat)],
        ["the values must have the dtype f32", () => x.scatter([0], gpu.iota(1))],
        ["the needles must have the dtype f32", () => flat.search(gpu.iota(1))],
        ["the right keys must have the dtype f32", () => flat.join(gpu.iota(1), { capacity: 1 })],
        ["the weights must have the dtype f32", () => gpu.iota(2).sample(1)],
        ["onto must have the dtype f32", () => flat.reduceByKey("sum", gpu.iota(2), { groups: 2, onto: gpu.iota(2) })],
        ["the source of between", () => x.zip(x).between(0, 1)],
        ["no f64 arithmetic", () => gpu.array(Float64Array.of(1)).sum().item()],
        ["gives f32x4, and not u8x4", () => gpu.texture(texture("rgba8unorm", 4), { dtype: "u8x4" })],
      ],
      "invalid-shape": [
        ["has 2 elements of f32, and must have 3", () => gpu.array([1, 2], { shape: 3 })],
        ["and not -1", () => x.reshape([-1, -1])],
        ["as one array", () => x.reshape(6, 1)],
        ["has 6 elements", () => x.reshape([4])],
        ["item needs one element", () => x.item()],
        ["the output has the shape [2]", () => x.sum({ axis: 0 }).writeTo(flat)],
        ["does not fit", () => x.zip(flat)],
      ],
      "invalid-buffer": [
        ["STORAGE", () => gpu.wrap(bufferWith(device, new Float32Array(1), USAGE.copySource), { dtype: "f32" })],
        ["needs 12 bytes", () => x.sum({ axis: 0 }).writeTo(bufferWith(device, new Float32Array(2)))],
        ["a GPUBuffer", () => gpu.wrap(new Float32Array(1), { dtype: "f32" })],
      ],
      "invalid-texture": [
        ["TEXTURE_BINDING", () => gpu.texture(texture("r32float", 2))],
        ["gives a channel", () => gpu.texture(texture("rgba8unorm", 4)).member(0)],
      ],
      "empty-reduction": [["no elements", () => gpu.zeros(0).max()]],
    };
    for (const [code, list] of Object.entries(mistakes)) {
      for (const [text, work] of list) await refused(wycl.ArgumentError, code, text, work);
    }
    await refused(wycl.LimitError, "limit-exceeded", "past the limit", () => gpu.zeros(2 ** 50));
    await refused(wycl.LimitError, "limit-exceeded", "rank", () => gpu.zeros(Array(9).fill(1)));
    await refused(wycl.LimitError, "limit-exceeded", "past the limit", () => gpu.zeros(1, { dtype: "f64x99999" }));
    equal(await x.sum().item(), 21);
  },

  async "a selection pairs only with one of its length"({ gpu, wycl }) {
    const x = gpu.array([3, -1, 4]);
    const [kept, same, fewer] = ["x > 0.0", "x != -1.0", "x > 3.0"].map((test) => x.select(test).run());
    const plus = (y) => kept.map("x + y", { inputs: { y } }).read();
    equal(await plus(same), Float32Array.of(6, 8));
    equal(await plus(x.first(kept.count)), Float32Array.of(6, 3));
    const [plain, counted] = [gpu.array([7, 7, 7]), gpu.zeros(5).first(gpu.zeros(1, { dtype: "u32" }))];
    x.select("x > 0.0").writeTo(plain);
    plain.copy().writeTo(counted);
    equal(await counted.read(), Float32Array.of(3, 4, 7));
    await refused(wycl.ArgumentError, "invalid-argument", "not selected", () => plus(x));
    await refused(wycl.ArgumentError, "invalid-shape", "different lengths", () => plus(fewer));
  },

  async "errors in WGSL and in data come with the result"({ gpu, wycl }) {
    const x = gpu.array([1, 2, 3]);
    const wrong = x.map("/* é😀 */ x +\n  typo");
    await refused(wycl.ShaderError, "invalid-wgsl", "line 2, column 3", () => wrong.sum().item());
    await refused(wycl.ShaderError, "invalid-wgsl", "typo", () => wrong.run().read());
    const plan = wrong.prepare(gpu.zeros(3));
    await refused(wycl.ShaderError, "invalid-wgsl", "typo", () => plan.ready());
    await refused(wycl.ShaderError, "invalid-wgsl", "typo", () => plan.record(gpu.device.createCommandEncoder()));
    wrong.writeTo(bufferWith(gpu.device, new Float32Array(3)));
    await refused(wycl.ShaderError, "invalid-wgsl", "typo", () => gpu.finish());
    await gpu.finish();
    const keys = gpu.array(Uint32Array.of(0, 5, 1));
    await refused(wycl.DataError, "invalid-key", "position 1", () => x.reduceByKey("sum", keys, { groups: 2 }).read());
    await refused(wycl.DataError, "invalid-offsets", "position 1", () => x.sum({ segments: [0, 9] }));
    await refused(wycl.DataError, "invalid-offsets", "position 1", () => x.sum({ segments: keys }).read());
    await refused(wycl.DataError, "length-past-capacity", "capacity", () =>
      x.first(gpu.array(Uint32Array.of(4))).read(),
    );

    await refused(wycl.DataError, "invalid-index", "position 1", () => x.take(keys).sum().item());
    await refused(wycl.DataError, "invalid-count", "position 2", () => x.repeat([1, 1, -1]).read());
    await refused(wycl.DataError, "too-many-results", "position 1", () => x.repeat(keys, { capacity: 2 }).read());
    await refused(wycl.DataError, "not-sorted", "position 2", () => keys.search(1, { checkSorted: true }).read());
    await refused(wycl.DataError, "invalid-weight", "position 0", () => x.map("x - 2.0").sample(1).read());
    await refused(wycl.DataError, "invalid-weight", "row 0", () => gpu.zeros(3).sample(1).read());
    await refused(wycl.ShaderError, "invalid-wgsl", "typo", () => wrong.sort().ready());

    const [output, encoder] = [gpu.zeros(2), gpu.device.createCommandEncoder()];
    x.reduceByKey("sum", keys, { groups: 2 }).prepare(output).record(encoder);
    gpu.device.queue.submit([encoder.finish()]);
    await refused(wycl.DataError, "invalid-key", "position 1", () => output.read());
    const gone = bufferWith(gpu.device, new Float32Array(4));
    const wrapped = gpu.wrap(gone, { dtype: "f32" });
    gone.destroy();
    await refused(wycl.DeviceError, "refused", "destroyed", () => wrapped.sum().item());
    equal(await x.sum().item(), 6);
  },

  async "a result that does not fit the program's memory"({ gpu, wycl }) {
    const [x, { Uint8Array: Plain }] = [gpu.zeros(3 << 19), globalThis];
    // The first limit stops the copy of a chunk, and the second the array that joins the chunks.
    for (const limit of [1 << 20, 5 << 20]) {
      globalThis.Uint8Array = new Proxy(Plain, {
        construct(_, given) {
          const length = typeof given[0] === "number" || ArrayBuffer.isView(given[0]) ? new Plain(given[0]).length : 0;
          if (length > limit) throw new RangeError("Array buffer allocation failed");
          return new Plain(...given);
        },
      });
      try {
        await refused(wycl.LimitError, "out-of-memory", "memory", () => x.read());
        await refused(wycl.LimitError, "out-of-memory", "memory", () => x.copy().read());
      } finally {
        globalThis.Uint8Array = Plain;
      }
    }
    equal((await x.read()).length, 3 << 19);
  },

  async "use after destroy"({ gpu, wycl }) {
    const x = gpu.array([1, 2]);
    const [view, call, plan] = [x.reverse(), x.sum(), x.sum().prepare(gpu.zeros(1))];
    view.destroy();
    equal(await call.item(), 3);
    x[Symbol.dispose]();
    x.destroy();
    plan.destroy();
    // These take the places of what was destroyed.
    const others = [gpu.array([5, 6]), gpu.zeros(1).copy().prepare(gpu.zeros(1))];
    for (const work of [() => x.read(), () => view.max(), () => call.item(), () => x.buffer, () => plan.run()]) {
      await refused(wycl.ArgumentError, "destroyed", "destroyed", work);
    }
    const second = await wycl.from(gpu.device);
    const y = second.array([1, 2]);
    await refused(wycl.ArgumentError, "wrong-gpu", "another Gpu", () => y.zip(others[0]));
    const last = y.read();
    second.destroy();
    await refused(wycl.ArgumentError, "destroyed", "the Gpu", () => y.read());
    equal(
      [await last, await others[0].read()],
      [
        [1, 2],
        [5, 6],
      ],
    );
  },

  async "no WebGPU, and a lost device"({ wycl, webgpu }) {
    await refused(wycl.DeviceError, "no-webgpu", "No GPU adapter", () =>
      wycl.open({ gpu: { requestAdapter: async () => null } }),
    );
    const gpu = await wycl.open({ gpu: webgpu });
    const x = gpu.array([1, 2]);
    equal(await x.read(), [1, 2]);
    gpu.device.destroy();
    for (const work of [() => x.read(), () => x.sum().item(), () => gpu.zeros(1), () => gpu.finish()]) {
      await refused(wycl.DeviceError, "device-lost", "the device was lost", work);
    }
    gpu.destroy();
  },
};
