// three.js moves a cloud of particles on the GPU. In each frame wycl finds their bounding box in the same buffer, and
// three.js colours each particle by its place in that box. Only the caption is read back.
//
// To run it: npm install PATH/TO/wycl-0.2.0.tgz && npm start

import { color, Fn, hash, instancedArray, instanceIndex, mix, vec3 } from "three/tsl";
import * as THREE from "three/webgpu";
import * as wycl from "wycl";

const COUNT = 20_000;

const gpu = await wycl.open();
export const renderer = await new THREE.WebGPURenderer({ device: gpu.device }).init();
renderer.setSize(640, 400);
document.body.append(renderer.domElement);

export const positions = instancedArray(COUNT, "vec3");
/** The least corner, and then the greatest. */
export const box = instancedArray(2, "vec3");
const position = positions.element(instanceIndex);

const scatter = Fn(() => {
  const random = (axis: number) => hash(instanceIndex.add(axis * COUNT));
  position.assign(vec3(random(0), random(1), random(2)).sub(0.5));
  box.element(0).assign(vec3(0));
})().compute(COUNT);
const swirl = Fn(() => {
  position.addAssign(position.yzx.mul(4).sin().mul(0.004));
})().compute(COUNT);

// three.js makes a buffer when it first uses it, and has no public call that gives it.
renderer.compute(scatter);
const backend = renderer.backend as unknown as { get(attribute: object): { buffer: GPUBuffer } };
const points = gpu.wrap(backend.get(positions.value).buffer, { dtype: "f32x3", byteStride: 16, shape: COUNT });
// A tuple of two f32x3 lies as two vec3f do.
const corners = gpu.wrap(backend.get(box.value).buffer, { dtype: ["f32x3", "f32x3"] });
const findBox = points.reduce(["min", "max"]).prepare(corners);
await findBox.ready();

const [low, high] = [box.element(0), box.element(1)];
const material = new THREE.SpriteNodeMaterial({ positionNode: positions.toAttribute() });
material.colorNode = mix(color(0x1098ad), color(0xffd43b), position.sub(low).div(high.sub(low)).y);
material.scaleNode = vec3(0.008).xy;
const cloud = Object.assign(new THREE.Sprite(material), { count: COUNT, frustumCulled: false });
const scene = new THREE.Scene().add(cloud);
const camera = new THREE.PerspectiveCamera(45, 640 / 400).translateZ(3);

export function drawFrame(): void {
  renderer.compute(swirl);
  findBox.run();
  renderer.render(scene, camera);
}

renderer.setAnimationLoop(drawFrame);
setInterval(async () => {
  const [least, greatest] = (await corners.item()).map((corner) => corner.map((value) => value.toFixed(2)).join(", "));
  document.querySelector("#bounds")?.replaceChildren(`The cloud reaches from (${least}) to (${greatest}).`);
}, 500);
