import {
  argsort,
  bufferWith,
  contents,
  counted,
  cumsum,
  equal,
  integers,
  mean,
  near,
  random,
  range,
  refused,
  rows,
  sorted,
  sum,
} from "./support.js";

export default {
  async "calls are sources"({ gpu }) {
    const values = integers(3000, 100).map((value) => value - 30);
    const valid = values.filter((value) => value >= 0);
    const kept = gpu.array(values).select("x >= 0.0");
    const shares = kept
      .sort({ descending: true })
      .cumsum()
      .map("x / total", { inputs: { total: kept.sum() } });
    near(
      await shares.read(),
      cumsum(sorted(valid).reverse()).map((value) => value / sum(valid)),
    );
    equal([await kept.count.item(), kept.sum().count], [valid.length, undefined]);
    equal(await kept.slice({ start: 2, end: 9 }).read(), valid.slice(2, 9));

    const table = gpu.array(values, { shape: [30, 100] });
    const { values: best, indices } = table.topk(2, { axis: -1 });
    equal(
      await indices.transpose().read(),
      [0, 1].flatMap((n) => rows(values, 100).map((row) => argsort(row, -1)[n])),
    );
    equal(
      await best.zip(indices, best).member(2).reverse({ axis: 1 }).reshape(-1).read(),
      rows(values, 100).flatMap((row) => sorted(row).slice(-2)),
    );
    equal(
      await table.max({ axis: 1 }).broadcast([2, 30]).sum({ axis: 0 }).read(),
      rows(values, 100).map((row) => 2 * Math.max(...row)),
    );
  },

  async "a chain of any length, with any number of inputs"({ gpu }) {
    const inputs = Object.fromEntries(range(20).map((n) => [`in${n}`, gpu.array([n, 1])]));
    equal(await gpu.expression(Object.keys(inputs).join(" + "), { inputs }).read(), [190, 20]);
    const doubled = range(40).reduce((x) => x.map("x + y", { inputs: { y: x } }), inputs.in3);
    equal(await doubled.read(), [3 * 2 ** 40, 2 ** 40]);
    const long = range(5000).reduce((x) => x.reverse(), inputs.in7.copy());
    await null;
    equal(await long.read(), [7, 1]);
  },

  async "a chain's temporaries need no destroy"({ gpu }) {
    const values = integers(5000, 50);
    const x = gpu.array(values);
    const job = async () =>
      equal(
        await x.select("x > 9.0").cumsum().take([3, 0]).read(),
        [3, 0].map((n) => cumsum(values.filter((value) => value > 9))[n]),
      );
    await job();
    await job();
    equal(await counted(gpu.device, ["createBuffer"], () => job().then(job).then(job)), [0]);
  },

  async "several results under one ending"({ gpu, wycl }) {
    const x = gpu.array([4, -1, 9, 4]);
    const kept = x.select("x > 0.0");
    equal(await gpu.together({ kept, total: kept.sum(), x }).read(), {
      kept: [4, 9, 4],
      total: [17],
      x: [4, -1, 9, 4],
    });
    const [least, output] = [gpu.zeros(1), bufferWith(gpu.device, new Uint32Array(4))];
    gpu.together([kept.min(), x.argsort()]).writeTo([least, output]);
    equal([await least.item(), await contents(gpu.device, output, Uint32Array)], [4, [1, 0, 3, 2]]);

    const best = x.topk(2).run();
    equal(
      [Object.keys(best), await best.indices.read()],
      [
        ["values", "indices"],
        [2, 0],
      ],
    );
    best[Symbol.dispose]();
    for (const array of Object.values(best))
      await refused(wycl.ArgumentError, "destroyed", "destroyed", () => array.read());
  },

  async "a cross-filter"({ gpu }) {
    const [hours, delays] = [integers(6000, 24), integers(6000, 200, 2)];
    const [hour, delay] = [gpu.array(Uint8Array.from(hours)), gpu.array(delays)];
    const [early, late] = [hour.between(0, 24, { name: "hours" }), delay.between(0, 200, { name: "delays" })];
    const views = gpu.together({
      hours: hour.histogram({ bins: 24, range: [0, 24], where: late }),
      rows: delay.reduce("count", { where: [early, late] }),
    });
    const places = views.run();
    const plan = views.prepare(places);
    plan.set("hours", [5.5, 9]);
    plan.set("delays", [20, 70.5]);
    plan.run();
    const delayed = hours.filter((_, n) => delays[n] >= 20 && delays[n] < 70.5);
    equal(
      await places.hours.read(),
      range(24).map((bin) => delayed.filter((own) => own === bin).length),
    );
    equal(await places.rows.item(), delayed.filter((own) => own >= 5.5 && own < 9).length);
  },

  async "top-p sampling"({ gpu }) {
    const values = random(3 * 500).map((value) => Math.fround(9 * value ** 6));
    const { values: best, indices: tokens } = gpu.array(values, { shape: [3, 500] }).topk(40, { axis: -1 });
    const total = best.reduce("logsumexp", { axis: -1, keepdims: true });
    const chances = best.map("exp(x - total)", { inputs: { total } });
    const where = chances.cumsum({ axis: -1, exclusive: true }).between(0, 0.6);
    const drawn = rows(Array.from(await tokens.takeAlong(chances.sample(7, { where, draws: 4000 })).read()), 4000);
    for (const [n, row] of rows(values, 500).entries()) {
      const order = argsort(row, -1).slice(0, 40);
      const weights = order.map((token) => Math.exp(row[token]));
      const kept = 1 + cumsum(weights).findIndex((running) => running >= 0.6 * sum(weights));
      equal(sorted([...new Set(drawn[n])]), sorted(order.slice(0, kept)));
      near(
        drawn[n].filter((token) => token === order[0]).length / 4000,
        weights[0] / sum(weights.slice(0, kept)),
        0.03,
      );
    }
  },

  async "options that the verbs share"({ gpu }) {
    const x = gpu.array([3, Number.NaN, 1, 3, 7, 2]);
    equal(await x.sort({ where: "x != 7.0", skipNaN: true }).read(), [1, 2, 3, 3]);
    equal(await x.topk(1, { skipNaN: true, segments: gpu.iota(3).map("3u * x") }).read(), {
      values: [3, 7],
      indices: [0, 1],
    });
    equal(await x.histogram({ edges: [0, 3, 9], segments: [0, 3, 6], skipNaN: true }).read(), [1, 1, 1, 2]);
    equal(await x.uniqueAll({ skipNaN: true, descending: true }).read(), {
      values: [7, 3, 2, 1],
      counts: [1, 2, 1, 1],
      firstIndices: [4, 0, 5, 2],
      inverse: [1, 0xffffffff, 3, 1, 0, 2],
    });
    const counts = gpu.array(Uint32Array.of(2, 2, 0, 3));
    equal(await counts.scan("wrapping-sum", { withTotal: true }).read(), [0, 2, 4, 4, 7]);
    equal(await gpu.array([1, 2, 3, 4]).cumsum({ runs: counts }).read(), [1, 3, 3, 4]);
    const table = gpu.array([5, 6, 1, 2, 5, 6], { shape: [3, 2] });
    equal(await table.unique({ axis: 0 }).read(), [1, 2, 5, 6]);
    equal(await table.partition(table.sum({ axis: 1 }).between(0, 4), { axis: 0 }).read(), {
      values: [1, 2, 5, 6, 5, 6],
      count: [1],
    });
    equal(
      await gpu
        .array([2n ** 53n + 1n, 5n, 2n ** 53n + 3n], { dtype: "i64" })
        .quantileElement(0.5)
        .item(),
      2n ** 53n + 1n,
    );
  },

  async "keys of several parts, and groups"({ gpu }) {
    const [years, shops, sales] = [integers(2000, 3), integers(2000, 5, 2), integers(2000, 90, 3)];
    const [year, shop, x] = [
      gpu.array(Uint8Array.from(years)),
      gpu.array(
        shops.map((own) => own * 1e6),
        { dtype: "i32" },
      ),
      gpu.array(sales),
    ];
    equal(
      await year
        .zip(shop)
        .argsort({ descending: [false, true] })
        .read(),
      range(2000).sort((a, b) => years[a] - years[b] || shops[b] - shops[a]),
    );
    const pairs = range(15).map((n) => [Math.floor(n / 5), n % 5]);
    const groups = pairs.map(([a, b]) => sales.filter((sale, n) => years[n] === a && shops[n] === b && sale > 9));
    equal(await x.groupBy(["sum", "count"], [year, shop], { where: "x > 9.0" }).read(), {
      keys: [pairs.map(([a]) => a), pairs.map(([, b]) => b * 1e6)],
      values: [groups.map(sum), groups.map(({ length }) => length)],
    });
    const yearly = [2, 1, 0].map((own) => sorted(sales.filter((_, n) => years[n] === own)));
    equal(
      await x.groupBy({ quantile: 0.25, method: "lower" }, year, { descending: true }).values.read(),
      yearly.map((own) => own[Math.floor((own.length - 1) / 4)]),
    );
    const totals = gpu.array([100, 200, 300]);
    x.reduceByKey("sum", year, { groups: 3, onto: totals }).writeTo(totals);
    equal(
      await totals.read(),
      range(3).map((n) => 100 * (n + 1) + sum(yearly[2 - n])),
    );
  },

  async windows({ gpu }) {
    const values = integers(600, 100);
    const x = gpu.array(values);
    near(
      await x.window("mean", 64, { paddingBefore: 63 }).read(),
      range(600).map((n) => mean(values.slice(Math.max(0, n - 63), n + 1))),
    );
    equal(
      await x.window("median", 5, { step: 7 }).read(),
      range(86).map((n) => sorted(values.slice(7 * n, 7 * n + 5))[2]),
    );
    const pooled = range(150).map((n) =>
      Math.max(...[0, 1, 30, 31].map((at) => values[60 * Math.floor(n / 15) + 2 * (n % 15) + at])),
    );
    equal(await x.reshape([20, 30]).window("max", [2, 2], { step: 2 }).read(), pooled);
    equal(
      await gpu.array([1, Number.NaN, 4]).window("sum", 2, { padding: 1, skipNaN: true, axis: 0 }).read(),
      [1, 1, 4, 4],
    );
  },
};
