import {
  bufferWith,
  contents,
  counted,
  cumsum,
  equal,
  integers,
  range,
  refused,
  sorted,
  sum,
  USAGE,
} from "./support.js";

const COMPILES = ["createComputePipeline", "createComputePipelineAsync"];

/** A `Gpu` that has compiled nothing yet. */
const afresh = (test) => async (given) => {
  const gpu = await given.wycl.from(given.gpu.device);
  await test({ ...given, gpu, device: gpu.device }).finally(() => gpu.destroy());
};

export default {
  "private work waits for its pipelines, in order": afresh(async ({ gpu, device }) => {
    const values = integers(700, 99);
    const [stalls, waits] = await counted(device, COMPILES, async () => {
      const x = gpu.array(values);
      const reads = [x.sort().read(), x.read()];
      x.write(range(700));
      reads.push(x.cumsum().read());
      x.destroy();
      equal(await Promise.all(reads), [sorted(values), values, cumsum(range(700))]);
    });
    equal([stalls, waits > 1], [0, true]);
  }),

  "work that the caller can reach is submitted at once": afresh(async ({ gpu, device }) => {
    const theirs = bufferWith(device, Float32Array.of(1, 2, 3), USAGE.storage | USAGE.copySource | USAGE.copyTarget);
    const total = gpu.wrap(theirs, { dtype: "f32" }).sum().run();
    device.queue.writeBuffer(theirs, 0, Float32Array.of(7, 7, 7));
    const waiting = gpu.array([5, 1, 3]).cumsum().run();
    waiting.map("2.0 * x").writeTo(theirs);
    const lent = waiting.map("x + 1.0").run();
    const reads = [theirs, lent.buffer].map((buffer) => contents(device, buffer, Float32Array));
    equal([await reads[0], (await reads[1]).slice(0, 3), await total.item()], [[10, 12, 18], [6, 7, 10], 6]);

    // These share a batch that has yet to be sent.
    const [x, output] = [gpu.array([1, 2]), gpu.zeros(2)];
    const plan = x.map("-x").prepare(output);
    const double = () => x.map("2.0 * x").writeTo(x);
    double();
    await gpu.finish();
    for (const _ of range(3)) double();
    const encoder = device.createCommandEncoder();
    plan.record(encoder);
    device.queue.submit([encoder.finish()]);
    double();
    equal(
      [await output.read(), await x.read()],
      [
        [-16, -32],
        [32, 64],
      ],
    );
  }),

  "a plan's frames go on while a new call compiles": afresh(async ({ gpu, device }) => {
    const values = integers(700, 99);
    const [x, theirs] = [gpu.array(values), bufferWith(device, new Float32Array(1))];
    const plan = x
      .map("x * scale", { constants: { scale: 0 } })
      .sum()
      .prepare(theirs);
    await plan.ready();
    const [stalls] = await counted(device, COMPILES, async () => {
      const read = x.sort().read();
      plan.set("scale", 2);
      plan.run();
      equal([await contents(device, theirs, Float32Array), await read], [[2 * sum(values)], sorted(values)]);
    });
    x.map("x + 1.0").writeTo(x);
    plan.run();
    equal([stalls, await contents(device, theirs, Float32Array)], [0, [2 * (sum(values) + 700)]]);
  }),

  "after ready, nothing stalls": afresh(async ({ gpu, device }) => {
    const values = integers(3000, 99);
    const x = gpu.wrap(bufferWith(device, Float32Array.from(values)), { dtype: "f32" });
    const [output, kept] = [bufferWith(device, new Float32Array(3000)), x.select("x > 50.0")];
    const [stalls] = await counted(device, COMPILES, async () => {
      const plan = x.cumsum().prepare(output);
      await Promise.all([x.sort().ready(output), kept.sum().ready(), kept.ready(), x.topk(2).ready(), plan.ready()]);
      equal(await contents(device, output, Float32Array), Array(3000).fill(0));
      x.sort().writeTo(output);
      equal(await contents(device, output, Float32Array), sorted(values));
      equal(await x.select("x > 50.0").sum().item(), sum(values.filter((value) => value > 50)));
      equal(await kept.run().read(), await kept.read());
      equal(await x.topk(2).run().values.read(), [98, 98]);
      plan.run();
      equal(await contents(device, output, Float32Array), cumsum(values));
    });
    equal(stalls, 0);
  }),

  async "small calls share submissions, and need no error scopes"({ gpu }) {
    const x = gpu.array(range(100));
    const add = (step) => x.map("x + step", { constants: { step } }).writeTo(x);
    const work = async () => {
      for (const step of range(200)) add(step);
      await x.max().item();
    };
    await work();
    const [submissions, scopes, waits] = await counted(
      gpu.device,
      ["submit", "pushErrorScope", "onSubmittedWorkDone"],
      work,
    );
    equal([submissions < 15, scopes, waits], [true, 0, 0]);
    equal(
      await x.read(),
      range(100).map((n) => n + 2 * sum(range(200))),
    );

    // They start with no further call.
    const unasked = async () => {
      add(1);
      add(2);
      await new Promise((resolve) => setTimeout(resolve));
    };
    equal(await counted(gpu.device, ["submit"], unasked), [2]);
  },

  async "a refused call takes no other with it"({ gpu, wycl }) {
    const theirs = bufferWith(gpu.device, Float32Array.of(1, 2));
    const [x, wrapped] = [gpu.array([3, 4]), gpu.wrap(theirs, { dtype: "f32" })];
    const both = () => [x, x, wrapped, x].map((own) => own.sum().run());
    const first = both();
    await gpu.finish();
    for (const array of first.reverse()) array.destroy();
    theirs.destroy();
    const [, before, failed, after] = both();
    await refused(wycl.DeviceError, "refused", "destroyed", () => failed.item());
    equal([await before.item(), await after.item()], [7, 7]);
  },
};
