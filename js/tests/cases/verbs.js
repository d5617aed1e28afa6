import { argsort, columns, cumsum, equal, integers, mean, near, random, range, rows, sorted, sum } from "./support.js";

const variance = (values, ddof = 0) => sum(values.map((value) => (value - mean(values)) ** 2)) / (values.length - ddof);

export default {
  async "every built-in operator"({ gpu }) {
    const values = random(600).map((value) => Math.fround(0.7 + 0.65 * value));
    const [x, others] = [gpu.array(values), random(600, 2)];
    const references = {
      sum: sum(values),
      prod: values.reduce((a, b) => a * b),
      mean: mean(values),
      min: Math.min(...values),
      max: Math.max(...values),
      argmax: values.indexOf(Math.max(...values)),
      argmin: values.indexOf(Math.min(...values)),
      var: variance(values),
      std: Math.sqrt(variance(values)),
      norm1: sum(values),
      norm2: Math.hypot(...values),
      logsumexp: Math.log(sum(values.map(Math.exp))),
      "exact-sum": sum(values),
      "exact-mean": mean(values),
    };
    for (const [name, expected] of Object.entries(references)) {
      near(await x.reduce(name).item(), expected);
      if (name in x) near(await x[name]().item(), expected);
    }
    const words = [0xf0f0f0f1, 0, 0xf3f00011, 0xfff00003];
    const bits = await gpu
      .array(Uint32Array.from(words))
      .reduce(["wrapping-sum", "bit-or", "bit-xor", "count-nonzero", "any", "all"])
      .item();
    equal(bits, [
      sum(words) >>> 0,
      words.reduce((a, b) => a | b) >>> 0,
      words.reduce((a, b) => a ^ b) >>> 0,
      3,
      true,
      false,
    ]);
    equal(await gpu.array(Uint8Array.of(7, 13)).reduce("bit-and").item(), 5);

    const covariance = mean(values.map((value, n) => (value - mean(values)) * (others[n] - mean(others))));
    near(
      await x
        .zip(gpu.array(others))
        .reduce(["weighted-mean", { name: "covariance", ddof: 1 }, "correlation"])
        .item(),
      [
        sum(values.map((value, n) => value * others[n])) / sum(others),
        (covariance * 600) / 599,
        covariance / Math.sqrt(variance(values) * variance(others)),
      ],
    );
  },

  async "reductions along axes, in segments and under masks"({ gpu }) {
    const values = integers(37 * 1001, 100);
    const x = gpu.array(values, { shape: [37, 1001] });
    equal(await x.sum({ axis: 1 }).read(), rows(values, 1001).map(sum));
    equal(
      await x.argmax({ axis: -1, last: true }).read(),
      rows(values, 1001).map((row) => row.lastIndexOf(Math.max(...row))),
    );
    equal(
      await x.sum({ axis: [0], init: 5 }).read(),
      columns(values, 1001).map((column) => 5 + sum(column)),
    );
    equal(x.sum({ axis: 0, keepdims: true }).shape, [1, 1001]);
    equal(await x.sum({ where: "x > 50.0" }).item(), sum(values.filter((value) => value > 50)));
    const offsets = [0, 10, 10, 5000, 37037];
    const expected = range(4).map((n) => sum(values.slice(offsets[n], offsets[n + 1])));
    for (const segments of [offsets, gpu.array(Int32Array.from(offsets))])
      equal(await x.reshape(-1).sum({ segments }).read(), expected);
    const holed = gpu.array([1, Number.NaN, 4]);
    equal([await holed.max().item(), await holed.max({ skipNaN: true }).item()], [Number.NaN, 4]);
    equal(await holed.argmax({ where: gpu.array([false], { dtype: "bool" }) }).item(), 0xffffffff);
  },

  async "results of 64 bits, and vectors"({ gpu }) {
    const x = gpu.array(Uint32Array.of(0xffffffff, 0xfffffffe, 7));
    equal(
      [await x.sum({ init: 2n ** 60n }).item(), await x.mean().item()],
      [2n ** 60n + 0x200000004n, 0x200000004 / 3],
    );
    equal(
      await gpu
        .array(Float64Array.of(1e300, 0.1, -1e300))
        .reduce("exact-sum")
        .item(),
      0.1,
    );
    const values = integers(3000, 1e6);
    const box = await gpu.array(values, { dtype: "f32x3" }).reduce(["min", "max", "argmax"]).item();
    const each = (fold) => columns(values, 3).map(fold);
    equal(box, [each((c) => Math.min(...c)), each((c) => Math.max(...c)), each((c) => c.indexOf(Math.max(...c)))]);
  },

  async "expressions and operators in WGSL"({ gpu }) {
    const values = integers(2000, 10);
    const x = gpu.array(values);
    equal(
      await x
        .map("scale * x * y", { inputs: { y: x.reverse() }, constants: { scale: 2 } })
        .sum()
        .item(),
      sum(values.map((value, n) => 2 * value * values[1999 - n])),
    );
    const gathered = gpu.iota(5).map("twice(table[x * 3u + shift])", {
      dtype: "f32",
      tables: { table: x },
      constants: { shift: Uint32Array.of(1) },
      functions: "fn twice(a: f32) -> f32 { return 2.0 * a; }",
    });
    equal(
      await gathered.read(),
      range(5).map((n) => 2 * values[3 * n + 1]),
    );
    equal(
      await gpu.expression("10u * at[0] + at[1]", { dtype: "u32", shape: [2, 2], coordinates: "at" }).read(),
      [0, 1, 10, 11],
    );

    const hash = {
      accumulator: { scale: "u32", digest: "u32" },
      lift: "Acc(31u, u32(value))",
      combine: "Acc(a.scale * b.scale, a.digest * b.scale + b.digest)",
      identity: "Acc(1u, 0u)",
    };
    const step = (digest, value) => (Math.imul(digest, 31) + value) >>> 0;
    equal((await x.reduce(hash).item()).digest, values.reduce(step, 0));
    const running = await x.scan({ ...hash, output: "u32", finish: "acc.digest" }).read();
    equal(
      running.slice(-3),
      [1998, 1999, 2000].map((end) => values.slice(0, end).reduce(step, 0)),
    );
  },

  async scans({ gpu }) {
    const values = integers(21 * 500, 50);
    const x = gpu.array(values, { shape: [21, 500] });
    equal(await x.cumsum().read(), cumsum(values));
    equal(
      await x.cumsum({ axis: 1, exclusive: true }).read(),
      rows(values, 500).flatMap((row) => [0, ...cumsum(row)].slice(0, -1)),
    );
    const few = gpu.array([3, 1, 4, 1, 5]);
    equal(await few.scan("min", { reverse: true, segments: [0, 3, 5] }).read(), [1, 1, 4, 1, 5]);
    x.cumsum().writeTo(x);
    equal(await x.read(), cumsum(values));
  },

  async "selections and lengths on the device"({ gpu }) {
    const values = integers(9000, 7);
    const [x, kept] = [gpu.array(values), values.filter((value) => value > 3)];
    equal(await x.select("x > 3.0").read(), kept);
    equal(await x.select("x > 9.0").read(), []);
    equal(
      await x.nonzero().read(),
      range(9000).filter((n) => values[n]),
    );
    equal(await x.partition("x > 3.0").read(), {
      values: [...kept, ...values.filter((value) => value <= 3)],
      count: [kept.length],
    });
    const starts = range(9000).filter((n) => values[n] !== values[n - 1]);
    equal(
      [await x.valuesOfRuns().read(), await x.offsetsOfRuns().read()],
      [starts.map((n) => values[n]), [...starts, 9000]],
    );

    const few = x.select("x > 3.0").run();
    equal([await few.count.item(), await few.sum().item(), await few.read()], [kept.length, sum(kept), kept]);
    equal(await few.whole().read(), [...kept, ...Array(9000 - kept.length).fill(0)]);
    equal(await few.cumsum().run().read(), cumsum(kept));
    equal(await few.sort().read(), sorted(kept));
    const counts = gpu.array(Uint32Array.of(0, 0, 9000));
    const place = (at, dtype) => gpu.zeros(9000, { dtype }).first(counts.slice({ start: at, end: at + 1 }));
    const output = place(2);
    few.map("-x").sort().writeTo(output);
    equal(await output.read(), sorted(kept.map((value) => -value)));
    x.uniqueCounts().writeTo({ values: place(0), counts: place(1, "u32") });
    equal(await counts.read(), [7, 7, kept.length]);
    const table = gpu.array(range(6), { shape: [2, 3] });
    equal(await table.select(gpu.array([1, 0, 1], { dtype: "bool" }), { axis: 1 }).read(), [0, 2, 3, 5]);
    const firstRow = table.first(gpu.array(Uint32Array.of(1)));
    equal([await firstRow.sum({ axis: 1 }).read(), await firstRow.cumsum().read()], [[3], [0, 1, 3]]);
  },

  async "sorts, top-k and quantiles"({ gpu }) {
    const values = integers(5 * 1001, 300);
    const [x, order] = [gpu.array(values), argsort(values, -1)];
    equal(await x.argsort({ descending: true }).read(), order);
    equal(await x.sortWith(gpu.iota(x.size), { descending: true }).read(), {
      keys: order.map((n) => values[n]),
      values: order,
    });
    equal(
      await gpu
        .array(Uint32Array.of(0x21, 0x12, 0x31))
        .sort({ keyBits: [0, 4] })
        .read(),
      [0x21, 0x31, 0x12],
    );
    const [table, lines] = [x.reshape([5, 1001]), rows(values, 1001)];
    const top = table.topk(3, { axis: 1, smallest: true }).run();
    equal([top.values.shape, await top.indices.read()], [[5, 3], lines.flatMap((row) => argsort(row).slice(0, 3))]);
    equal(
      await table.median({ axis: 1 }).read(),
      lines.map((row) => sorted(row)[500]),
    );
    equal(await x.quantile([0.1, 1], { method: "lower" }).read(), [sorted(values)[500], Math.max(...values)]);
    const distinct = sorted([...new Set(values)]);
    equal(await x.unique().read(), distinct);
    equal(await x.uniqueCounts().read(), {
      values: distinct,
      counts: distinct.map((one) => values.filter((value) => value === one).length),
    });
  },

  async "keys and histograms"({ gpu }) {
    const [values, keys] = [integers(4000, 100), integers(4000, 9, 2)];
    const [x, by] = [gpu.array(values), gpu.array(Uint8Array.from(keys))];
    const groups = range(9).map((key) => values.filter((_, n) => keys[n] === key));
    equal(await x.reduceByKey("sum", by, { groups: 9 }).read(), groups.map(sum));
    const evens = { groups: 4, skipInvalidKeys: true, where: "x < 50.0" };
    equal(
      await x.reduceByKey("max", by, evens).read(),
      groups.slice(0, 4).map((group) => Math.max(...group.filter((value) => value < 50))),
    );
    equal(
      await gpu
        .array([1, 2, 3, 4])
        .reduceByRuns("sum", gpu.array(Uint32Array.of(7, 7, 2, 7)))
        .read(),
      { keys: [7, 2, 7], values: [3, 3, 4] },
    );
    const within = (low, high) => values.filter((value) => value >= low && value < high);
    equal(
      await x.histogram({ bins: 4, range: [0, 100] }).read(),
      range(4).map((n) => within(25 * n, 25 * n + 25).length),
    );
    equal(await x.histogram({ edges: [10, 20, 100], weights: x }).read(), [sum(within(10, 20)), sum(within(20, 100))]);
    equal(await x.histogramWithEdges({ bins: 3 }).read(), {
      counts: [within(0, 33), within(33, 66), within(66, 100)].map((bin) => bin.length),
      edges: [0, 33, 66, 99],
    });
    const start = 2n ** 60n;
    const times = gpu.array(BigInt64Array.from([0n, 1n, 2n, 2n, 9n], (n) => start + n));
    equal(await times.histogram({ edges: [start + 1n, start + 2n, start + 8n] }).read(), [1, 2]);
    equal(await times.histogram({ bins: 2, range: [start + 1n, start + 9n] }).read(), [3, 1]);
  },

  async "conditions on NaN"({ gpu }) {
    const x = gpu.array([3, Number.NaN, 5]);
    equal(await x.select("x != 5.0").read(), [3, Number.NaN]);
    equal(await x.select("x != x || x >= 4").read(), [Number.NaN, 5]);
  },
};
