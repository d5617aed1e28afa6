import { bufferWith, contents, counted, equal, integers, range, sum, USAGE } from "./support.js";

export default {
  async "every dtype goes there and back"({ gpu }) {
    const samples = {
      bool: [1, 0, 1],
      u8: [0, 255, 3],
      i8: [-128, 127, 3],
      u16: [0, 65535, 3],
      i16: [-32768, 5, 3],
      u32: [2 ** 32 - 1, 0, 3],
      i32: [-(2 ** 31), 0, 3],
      u64: [2n ** 64n - 1n, 0n],
      i64: [-(2n ** 63n), 5n],
      f16: [65504, -0.5, Number.NaN],
      bf16: [2 ** 100, -1.5, Number.POSITIVE_INFINITY],
      f32: [2 ** -140, 1.5],
      f64: [0.1, 1e300],
    };
    for (const [dtype, values] of Object.entries(samples)) equal(await gpu.array(values, { dtype }).read(), values);
    equal(await gpu.array(Uint16Array.of(0x3c00, 0x7800), { dtype: "f16" }).map("4.0 * x").read(), [4, 2 ** 17]);
    equal(await gpu.array([0.1, 2], { dtype: "f16" }).max().item(), 2);
    equal(
      [gpu.array(new Uint8ClampedArray(8), { dtype: "u8x4" }).shape, gpu.array(new BigInt64Array(1)).dtype],
      [[2], "i64"],
    );
    equal([await gpu.array([]).read(), await gpu.array([]).sum().item()], [[], 0]);
    equal(await gpu.array(Int16Array.of(1, 2, 3, 4).subarray(1, 3)).read(), [2, 3]);
  },

  async "a long array passes in parts"({ gpu }) {
    const values = Uint8Array.from({ length: 9_000_001 }, (_, index) => index % 251);
    const back = await gpu.array(values).read();
    equal([back.length, back.findIndex((value, index) => value !== values[index])], [values.length, -1]);
  },

  async "a repeated call makes no buffer"({ gpu }) {
    const [x, { device }] = [gpu.array(range(50_000)), gpu];
    const call = () => x.cumsum().run().destroy() ?? x.max().item();
    await call();
    const repeat = async () => equal([await call(), await call()], [49_999, 49_999]);
    equal(await counted(device, ["createBuffer"], repeat), [0]);
  },

  async views({ gpu }) {
    const x = gpu.array(range(12), { shape: [3, 4] });
    equal(await x.transpose().read(), [0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11]);
    equal(await x.slice({ axis: -1, start: -3, end: 99, step: 2 }).reverse().read(), [9, 11, 5, 7, 1, 3]);
    equal(await x.slice({ start: 2, end: 1 }).read(), []);
    equal(await x.slice({ end: 1 }).broadcast([2, 4]).read(), [0, 1, 2, 3, 0, 1, 2, 3]);
    x.slice({ axis: 1, end: 2 }).write([-1, -2, -3, -4, -5, -6]);
    equal(await x.read(), [-1, -2, 2, 3, -3, -4, 6, 7, -5, -6, 10, 11]);
  },

  async "a read sees no later write"({ gpu }) {
    const x = gpu.array([1, 0, 3]);
    const reads = [x.read(), x.reverse().read(), x.select("x > 0.0").read()];
    x.write([7, 8, 9]);
    x.destroy();
    equal(await Promise.all(reads), [
      [1, 0, 3],
      [3, 0, 1],
      [1, 3],
    ]);
  },

  async "structs have the layout of WGSL"({ gpu }) {
    // struct { mass: f32, position: vec3f, alive: u32 } has its fields at 0, 16 and 28.
    const words = Float32Array.of(2, 0, 0, 0, 1, 2, 3, 0, 5, 0, 0, 0, -1, 7, 0, 0);
    new Uint32Array(words.buffer)[15] = 9;
    const dtype = { mass: "f32", position: "f32x3", alive: "u32" };
    const particles = gpu.wrap(bufferWith(gpu.device, words), { dtype });
    equal(await particles.read(), { mass: [2, 5], position: [1, 2, 3, -1, 7, 0], alive: [0, 9] });
    equal(await particles.member("position").member(1).read(), [2, 7]);
    equal(await particles.select("x.alive > 0u").read(), { mass: [5], position: [-1, 7, 0], alive: [9] });
    equal(await particles.map("x.mass * x.position", { dtype: "f32x3" }).sum().item(), [-3, 39, 6]);
  },

  async "the caller's buffers"({ gpu }) {
    const { device } = gpu;
    const theirs = bufferWith(device, Float32Array.from(range(16)), USAGE.storage);
    const x = gpu.wrap(theirs, { dtype: "f32x2", byteOffset: 4, byteStride: 16 });
    equal(
      [x.buffer === theirs, x.byteOffset, x.byteStrides, await x.read()],
      [true, 4, [16], [1, 2, 5, 6, 9, 10, 13, 14]],
    );
    const output = bufferWith(device, Float32Array.of(-1, -1, -1));
    x.sum().writeTo(output);
    x.destroy();
    equal(await contents(device, output, Float32Array), [28, 32, -1]);
    const again = gpu
      .wrap(theirs, { dtype: "f32", shape: [2, 8] })
      .sum({ axis: 1 })
      .run();
    const { buffer } = again;
    again.destroy();
    gpu.zeros(2).cumsum({ init: 1 }).run();
    equal((await contents(device, buffer, Float32Array)).slice(0, 2), [28, 92]);
  },

  async textures({ gpu }) {
    const { device } = gpu;
    const texture = device.createTexture({ size: [20, 6, 2], format: "rgba8uint", mipLevelCount: 2, usage: 2 | 4 });
    const texels = integers(10 * 3 * 4, 256);
    device.queue.writeTexture(
      { texture, mipLevel: 1, origin: [0, 0, 1] },
      Uint8Array.from(texels),
      { bytesPerRow: 40 },
      [10, 3],
    );
    const image = gpu.texture(texture, { mipLevel: 1, layer: 1 });
    equal([image.dtype, image.shape, await image.read()], ["u32x4", [3, 10], texels]);
    equal(
      await image.reduce("wrapping-sum").item(),
      range(4).map((channel) => sum(texels.filter((_, n) => n % 4 === channel))),
    );

    const depth = device.createTexture({ size: [4, 4], format: "depth32float", usage: 4 | 16 });
    const encoder = device.createCommandEncoder();
    const depthStencilAttachment = {
      view: depth.createView(),
      depthClearValue: 0.25,
      depthLoadOp: "clear",
      depthStoreOp: "store",
    };
    encoder.beginRenderPass({ colorAttachments: [], depthStencilAttachment }).end();
    device.queue.submit([encoder.finish()]);
    equal(await gpu.texture(depth, { dtype: "f32" }).sum().item(), 4);
  },

  async "plans in the caller's encoder"({ gpu }) {
    const { device } = gpu;
    const [x, total] = [gpu.array([1, 2, 3, 4]), gpu.zeros([])];
    const kept = gpu.zeros(4).first(gpu.zeros(1, { dtype: "u32" }));
    const above = x.map("x > least", { dtype: "bool", constants: { least: 0 } });
    const plan = gpu.join([x.select(above).prepare(kept), kept.sum().prepare(total)]);
    await plan.ready();
    // More values than one page of constants holds, all recorded before any is submitted.
    const history = device.createBuffer({ size: 4 * 200, usage: USAGE.copySource | USAGE.copyTarget });
    const encoder = device.createCommandEncoder();
    for (const frame of range(200)) {
      plan.set("least", frame % 5);
      const pass = frame % 2 ? encoder.beginComputePass() : undefined;
      plan.record(pass ?? encoder);
      pass?.end();
      encoder.copyBufferToBuffer(total.buffer, 0, history, 4 * frame, 4);
    }
    device.queue.submit([encoder.finish()]);
    equal(
      await contents(device, history, Float32Array),
      range(200).map((frame) => [10, 9, 7, 4, 0][frame % 5]),
    );

    x.write([9, 1, 8, 2]);
    x.destroy();
    plan.run();
    await gpu.finish();
    equal([await kept.read(), await total.item()], [[9, 8], 17]);
    const best = { values: gpu.zeros(1), indices: bufferWith(device, new Uint32Array(1)) };
    kept.topk(1, { smallest: true }).prepare(best).run();
    equal([await best.values.read(), await contents(device, best.indices, Uint32Array)], [[8], [1]]);
  },

  async "plans keep their constants however long an encoder waits"({ gpu }) {
    const { device } = gpu;
    const x = gpu.array([1]);
    const prepare = (output) => x.map("x * scale", { constants: { scale: 0 } }).prepare(output);
    const [outputs, other] = [[gpu.zeros(1), gpu.zeros(1)], gpu.zeros(1)];
    const plans = outputs.map(prepare);
    const waiting = plans.map((plan, index) => {
      const encoder = device.createCommandEncoder();
      const pass = index ? encoder.beginComputePass() : undefined;
      plan.set("scale", -5 - index);
      plan.record(pass ?? encoder);
      pass?.end();
      return encoder.finish();
    });
    const frame = (plan, scale) => {
      const encoder = device.createCommandEncoder();
      plan.set("scale", scale);
      plan.record(encoder);
      device.queue.submit([encoder.finish()]);
    };
    for (const scale of range(300)) {
      const plan = prepare(other);
      frame(plan, scale + 1);
      plan.destroy();
      if (scale % 20 === 0) await gpu.finish();
    }
    for (const scale of range(200)) for (const plan of plans) plan.set("scale", scale);
    device.queue.submit(waiting);
    equal([await outputs[0].item(), await outputs[1].item()], [-5, -6]);

    // What has been submitted is given up, so a loop of frames stops making buffers. If nothing were, these frames
    // would take 15 more. A receipt that comes late on a busy machine may take one or two.
    const made = [];
    device.createBuffer = (descriptor) => {
      made.push(descriptor);
      return Object.getPrototypeOf(device).createBuffer.call(device, descriptor);
    };
    for (const scale of range(1600)) {
      if (scale === 600) made.length = 0;
      frame(plans[0], scale);
      if (scale % 8 === 0) await device.queue.onSubmittedWorkDone();
    }
    delete device.createBuffer;
    equal([made.length < 4, await outputs[0].item()], [true, 1599]);
  },
};
