import { equal, integers, near, range, rows, sorted } from "./support.js";

/** Word `index` of Philox4x32-10, from its paper. */
function philox(seed, stream, index) {
  const low = (value) => value & 0xffffffffn;
  let [counter, key] = [
    [BigInt(index >> 2), 0n, stream, 0n],
    [low(seed), seed >> 32n],
  ];
  for (const _ of range(10)) {
    const [first, second] = [0xd2511f53n * counter[0], 0xcd9e8d57n * counter[2]];
    counter = [(second >> 32n) ^ counter[1] ^ key[0], low(second), (first >> 32n) ^ counter[3] ^ key[1], low(first)];
    key = [low(key[0] + 0x9e3779b9n), low(key[1] + 0xbb67ae85n)];
  }
  return Number(counter[index % 4]);
}

export default {
  async "take, shift and scatter"({ gpu }) {
    const [values, places] = [integers(1200, 1000), integers(700, 1200, 2)];
    const [x, indices] = [gpu.array(values), gpu.array(Uint16Array.from(places))];
    equal(
      await x.take(indices).read(),
      places.map((place) => values[place]),
    );
    equal(await x.take([-1, 1200, 2], { fromEnd: true, fill: -5 }).read(), [values[1199], -5, values[2]]);
    equal(await x.take([5, -1], { where: "x >= 0" }).read(), [values[5], 0]);
    const table = x.reshape([300, 4]);
    equal(await table.take(7, { axis: 0 }).read(), rows(values, 4)[7]);
    equal(
      await table.takeAlong(table.argmin({ axis: 1, keepdims: true })).read(),
      rows(values, 4).map((row) => Math.min(...row)),
    );
    equal(
      await table.shift(-1, { axis: 1, fill: 9 }).read(),
      rows(values, 4).flatMap((row) => [...row.slice(1), 9]),
    );
    equal(await x.shift(2).read(), [0, 0, ...values.slice(0, -2)]);

    const peaks = table.scatterAlong(table.argmax({ axis: 1, keepdims: true }), -1, { assumeDistinct: true });
    equal(
      await peaks.read(),
      rows(values, 4).flatMap((row) => row.with(row.indexOf(Math.max(...row)), -1)),
    );
    x.scatter(indices, gpu.iota(700, { dtype: "f32" }), { where: "x % 3u != 0u" }).writeTo(x);
    for (const [n, place] of places.entries()) if (place % 3 !== 0) values[place] = n;
    equal(await x.read(), values);
    equal(await gpu.zeros(3).scatter([2, -1], [5, 6], { skipInvalidIndices: true }).read(), [0, 0, 5]);
  },

  async "searches, repeats and joins"({ gpu }) {
    const [keys, needles] = [sorted(integers(900, 300)), integers(500, 320, 2)];
    const [x, y] = [keys, needles].map((values) => gpu.array(Int32Array.from(values)));
    const before = (test) => needles.map((needle) => keys.filter((key) => test(key, needle)).length);
    equal(
      await x.search(y).read(),
      before((key, needle) => key < needle),
    );
    equal(
      await x.reverse().search(needles, { right: true, descending: true }).read(),
      before((key, needle) => key >= needle),
    );
    equal(
      await y.isin(x).read(),
      needles.map((needle) => Number(keys.includes(needle))),
    );
    equal(
      await y.select(y.isin([7, 3])).read(),
      needles.filter((needle) => needle === 3 || needle === 7),
    );
    equal(
      await x.groupOffsets(300).read(),
      range(301).map((group) => keys.filter((key) => key < group).length),
    );

    const copies = y.repeat(y.map("x % 4"), { capacity: 2000 });
    const each = (make) => needles.flatMap((needle, n) => range(needle % 4).map((rank) => make(n, rank)));
    equal(await gpu.together([copies, copies.sources, copies.ranks]).read(), [
      each((n) => needles[n]),
      each((n) => n),
      each((_, rank) => rank),
    ]);
    const table = gpu.array([1, 2, 3, 4], { shape: [2, 2] });
    equal(await table.repeat(2, { axis: 0 }).read(), [1, 2, 1, 2, 3, 4, 3, 4]);
    equal(await table.repeatByOffsets([0, 2, 2, 3, 3], { capacity: 5 }).read(), [1, 1, 3]);

    const pairs = needles.flatMap((needle, left) => {
      const matches = range(900).filter((right) => keys[right] === needle && needle > 99);
      return (matches.length > 0 ? matches : [0xffffffff]).map((right) => [left, right]);
    });
    equal(await y.join(x, { capacity: 4000, left: true, rightWhere: "x > 99" }).read(), {
      left: pairs.map(([left]) => left),
      right: pairs.map(([, right]) => right),
    });
    equal(
      await y.zip(y).join([x, x], { capacity: 4000 }).left.count.item(),
      needles.flatMap((needle) => keys.filter((key) => key === needle)).length,
    );
  },

  async "random numbers"({ gpu }) {
    const seed = 2n ** 40n + 7n;
    const uniform = (own, stream) => range(101).map((index) => (philox(own, stream, index) >>> 8) / 2 ** 24);
    const [random, output] = [gpu.random(seed), gpu.zeros(101)];
    equal(await random.uniform(101).read(), uniform(seed, 0n));
    const plan = random.stream(3).uniform(101).prepare(output);
    plan.set("seed", 9);
    plan.run();
    equal(await output.read(), uniform(9n, 3n));
    near(await random.normal(40_000).reduce(["mean", "std"]).item(), [0, 1], 0.02);
    equal(await random.integers(1000, { low: -2, high: 3, dtype: "i8" }).unique().read(), [-2, -1, 0, 1, 2]);
    const order = Array.from(await random.permutation(200).read());
    equal([sorted(order), order.filter((value, n) => value === n).length < 9], [range(200), true]);
  },
};
