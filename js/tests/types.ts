// What TypeScript must infer, and what it must refuse.

import type * as wycl from "wycl";

type Same<A, B> = [A] extends [B] ? ([B] extends [A] ? (0 extends 1 & A ? false : true) : false) : false;
declare function is<Expected>(): <Found>(
  value: Found,
  ...differs: Same<Found, Expected> extends true ? [] : [never]
) => void;
declare const gpu: wycl.Gpu;
declare const texture: GPUTexture;
declare const buffer: GPUBuffer;

const [floats, bytes] = [gpu.array([1, 2]), gpu.array(new Uint8Array(2))];
is<"f32">()(floats.dtype);
is<"i16">()(gpu.array(new Int16Array(1)).dtype);
is<bigint>()(await bytes.sum().item());
is<BigInt64Array<ArrayBuffer>>()(await gpu.zeros(1, { dtype: "i8" }).cumsum().read());
is<Float64Array<ArrayBuffer>>()(await bytes.median().read());
is<Uint32Array<ArrayBuffer>>()((await floats.topk(1).read()).indices);
is<Uint32Array<ArrayBuffer>>()(await floats.histogram().read());
is<Float32Array<ArrayBuffer>>()(await bytes.histogram({ weights: floats }).read());
is<[number, boolean, bigint]>()(await bytes.reduce(["min", "any", { name: "sum", init: 1 }]).item());
is<number>()(await floats.reduce({ combine: "a + b" }).item());
is<number>()(await floats.zip(bytes).reduce("covariance").item());
const particles = gpu.wrap(buffer, { dtype: { mass: "f16", at: "i32x3" } });
is<{ mass: number; at: number[] }>()(await particles.item());
is<bigint[]>()(await particles.member("at").sum().item());
is<"i32">()(particles.member("at").member(0).dtype);
floats.select(floats.map("x > y", { dtype: "bool", inputs: { y: floats, z: particles }, tables: { t: bytes } }));
floats.reduceByKey("sum", floats.argmax().run(), { groups: 2 }).prepare(buffer);
floats.sum({ segments: gpu.array(new Uint32Array(1)) }).writeTo(floats);
is<"f32x2">()(gpu.zeros(1, { dtype: "f16x2" }).map("x").dtype);
is<unknown>()(await gpu.texture(texture).mean().item());
is<[number, number, bigint]>()(await floats.zip(floats.sum(), bytes.sum()).item());
is<number>()(await bytes.take(floats.topk(1).indices).reshape(-1).item());
is<[Float32Array<ArrayBuffer>, Uint8Array<ArrayBuffer>]>()((await bytes.groupBy("count", [floats, bytes]).read()).keys);
is<"f64">()(bytes.window("median", 3).dtype);
is<BigUint64Array<ArrayBuffer>>()((await gpu.together({ total: bytes.sum(), floats }).read()).total);
is<number>()(floats.reshape(-1).byteOffset);
{
  using best = floats.topk(1).run();
  best.indices.count?.destroy();
}
floats.map("(m * vec2f(x, k)).x", { constants: { m: { mat2x2: [1, 0, 0, 1] }, k: 1, v: [1, 2] } });
export const anything: wycl.GpuArray[] = [floats, particles];

// @ts-expect-error
floats.sum({ axes: 0 });
// @ts-expect-error
floats.reduce("average");
// @ts-expect-error
floats.argmax().writeTo(floats);
// @ts-expect-error
floats.select(floats);
// @ts-expect-error
floats.zip(floats.topk(1));
// @ts-expect-error
await floats.sum();
// @ts-expect-error
floats.take(floats);
// @ts-expect-error
floats.reduceByKey("sum", floats, { groups: 1 });
// @ts-expect-error
particles.member("speed");
// @ts-expect-error
gpu.zeros(1, { dtype: "float32" });
