import { equal, integers, range, refused, rows, sum } from "./support.js";

export default {
  async "plain ids and times are not rounded unasked"({ gpu, wycl }) {
    const ids = [20_000_000, 20_000_001];
    await refused(wycl.ArgumentError, "invalid-dtype", "data[1], which is 20000001", () => gpu.array(ids));
    await refused(wycl.ArgumentError, "invalid-dtype", "data[0]", () => gpu.array([new Date("2026-01-01")]));
    equal(await gpu.array(ids, { dtype: "u32" }).read(), ids);
    equal(await gpu.array(ids, { dtype: "f32" }).read(), [20_000_000, 20_000_000]);
    equal(await gpu.array([0.5, ...ids]).read(), [0.5, 20_000_000, 20_000_000]);
  },

  async "a plan sets only the constant that is named"({ gpu, wycl }) {
    const [x, total] = [gpu.array([1, 2, 3, 4]), gpu.zeros([])];
    const constants = { range: [0, 9], step: 1, turn: { mat2x3: range(6) } };
    const functions = "fn is_two(x: f32) -> f32 { return step(2.0, x) * step(x, 2.0); }";
    const clamped = x.map("clamp(x, range.x, range.y) + step * is_two(x) + turn[0][0]", { constants, functions });
    const plan = clamped.sum({ where: x.between(1, 4) }).prepare(total);
    plan.set("range", [0, 2]);
    await refused(wycl.ArgumentError, "invalid-argument", "mat2x3f", () => plan.set("turn", { mat3x2: range(6) }));
    plan.run();
    equal(await total.item(), 6);
  },

  async "constants are matrices and plain arrays"({ gpu }) {
    const [values, elements, turned] = [integers(400, 9), integers(16, 7, 2), integers(16, 7, 3)];
    const points = gpu.array(values, { dtype: "f32x4" });
    const times = (matrix) =>
      rows(values, 4).flatMap((point) =>
        range(4).map((row) => sum(point.map((value, column) => value * matrix[4 * column + row]))),
      );
    for (const view of [{ mat4x4: elements }, { mat4x4: Float32Array.from(elements) }, rows(elements, 4)])
      equal(await points.map("view * x", { constants: { view } }).read(), times(elements));
    const output = gpu.zeros(100, { dtype: "f32x4" });
    const plan = points.map("view * x", { constants: { view: { mat4x4: elements } } }).prepare(output);
    plan.set("view", turned);
    plan.run();
    equal(await output.read(), times(turned));

    const constants = {
      wide: [
        [1, 2],
        [3, 4],
        [5, 6],
      ],
      pair: [10, 20],
      steps: range(40),
      by: { u32: 3 },
    };
    equal(
      await gpu.iota(2).map("wide * vec3f(1, 0, steps[x * by]) + pair", { dtype: "f32x2", constants }).read(),
      [11, 22, 26, 40],
    );
  },

  async "conditions and helpers see constants"({ gpu }) {
    const values = integers(900, 50);
    const x = gpu.array(values);
    equal(
      await x.select("x > least", { constants: { least: 44 } }).read(),
      values.filter((value) => value > 44),
    );
    const functions = "fn shifted(a: f32) -> f32 { return (turn * vec2f(a, 1)).x + offsets[u32(a)]; }";
    const constants = { turn: { mat2x2: [2, 0, 3, 0] }, offsets: range(50).reverse(), most: 70 };
    const total = gpu.zeros(1);
    const plan = x
      .sum({ where: ["shifted(x) < most", "x > y"], inputs: { y: x.reverse() }, functions, constants })
      .prepare(total);
    plan.set("turn", [3, 0, 0, 0]);
    plan.run();
    equal(await total.item(), sum(values.filter((value, n) => 3 * value + 49 - value < 70 && value > values[899 - n])));
    const modular = {
      combine: "wrapped(a + b)",
      functions: "fn wrapped(a: f32) -> f32 { return a % modulus; }",
      constants: { modulus: 64 },
    };
    equal(await x.reduce(modular).item(), sum(values) % 64);
  },

  async "between is exact for timestamps and every other number"({ gpu }) {
    const start = Date.UTC(2026, 0, 1);
    const stamps = [...integers(500, 1000).map((offset) => start + offset), Number.NaN];
    const times = gpu.array(Float64Array.from(stamps));
    equal(
      await times.select(times.between(new Date(start + 100), start + 200.5)).read(),
      stamps.filter((stamp) => stamp >= start + 100 && stamp <= start + 200),
    );
    equal(
      await times.select("wycl_f64_less(x, end)", { constants: { end: new Date(start + 9) } }).read(),
      stamps.filter((stamp) => stamp < start + 9),
    );

    const samples = {
      f32: [-0.7, -0, 0, 1e-42, 0.1, 0.7, 2 ** 60, Number.NaN, -Infinity].map(Math.fround),
      f64: [-0.7, 0.7, 2 ** 60, Infinity],
      u8: [0, 1, 255],
      i32: [-(2 ** 31), -1, 0, 2 ** 31 - 1],
      i64: [-1n, 0n, 2n ** 60n, 2n ** 60n + 1n],
      u64: [0n, 2n ** 60n, 2n ** 64n - 1n],
    };
    const ends = [-Infinity, -0.7, 0, Number.MIN_VALUE, 0.1, 0.7, 255, 2n ** 60n + 1n, Infinity];
    for (const [dtype, values] of Object.entries(samples)) {
      const x = gpu.array(values, { dtype });
      const ranges = ends.flatMap((low) => ends.map((high) => [low, high]));
      equal(
        await Promise.all(ranges.map(([low, high]) => x.between(low, high).read())),
        ranges.map(([low, high]) => values.map((value) => Number(low <= value && value < high))),
      );
    }
  },

  async "a call is no promise and no number"({ gpu, wycl }) {
    const x = gpu.array([1, 2]);
    await refused(wycl.ArgumentError, "invalid-argument", "await its read()", async () => await x.sum());
    await refused(wycl.ArgumentError, "invalid-argument", "await its read()", async () => await x.topk(1));
    await refused(wycl.ArgumentError, "invalid-argument", "is no number", () => x.sum() > 2);
    equal([(await x) === x, await (await x.map("2.0 * x")).read()], [true, [2, 4]]);
  },

  async "messages name nothing of Rust's"({ gpu }) {
    const [x, times] = [gpu.array([1, 2, 3, 4]), gpu.array(Float64Array.of(1))];
    const mistakes = [
      ["filter with `between`", () => times.select("x > 5.0").read()],
      ['"wrapping-sum"', () => gpu.iota(3).sum().map("x + 1u", { dtype: "u32" }).read()],
      ["{ i32: value }", () => x.map("x * k", { constants: { k: 5n } }).read()],
      ["run().whole()", () => x.select("x > 1.0").reshape([2, 2])],
      ["the option where", () => x.select("x > 1.0").zip(x)],
      ["axis 3", () => x.shift(1, { axis: 3 })],
      ["no expression", () => x.map("workgroupBarrier(); return x;").read()],
    ];
    for (const [advice, work] of mistakes) {
      const { message } = await (async () => work())().catch((error) => error);
      equal([message.includes(advice) || message, /Rust|\.rs|::|_view|native_|parallel_/.test(message)], [true, false]);
    }
  },
};
