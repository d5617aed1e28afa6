// The demo that culls and sorts points, and draws them.

import { $, counted } from "./dom.js";
import { cullAndSort } from "./jobs.js";

const [TILT, FOCAL_LENGTH] = [0.5, 2.2];

const SHADER = `
struct Frame { camera: mat4x4f, radius: vec2f }
@group(0) @binding(0) var<uniform> frame: Frame;
@group(0) @binding(1) var<storage> points: array<vec4f>;
@group(0) @binding(2) var<storage> order: array<u32>;
struct Corner { @builtin(position) at: vec4f, @location(0) offset: vec2f, @location(1) colour: vec3f }

@vertex fn corner(@builtin(vertex_index) vertex: u32) -> Corner {
  let index = order[vertex / 3u];
  let point = points[index];
  let offset = array(vec2f(0, 2), vec2f(-1.74, -1), vec2f(1.74, -1))[vertex % 3u];
  let hue = mix(mix(vec3f(1, 0.9, 0.6), vec3f(0.95, 0.35, 0.5), smoothstep(0.05, 0.4, point.w)),
    vec3f(0.15, 0.7, 1), smoothstep(0.35, 0.85, point.w));
  let shade = 0.55 + 0.45 * f32((index * 2654435761u) >> 24u) / 255;
  return Corner(frame.camera * vec4f(point.xyz, 1) + vec4f(offset * frame.radius, 0, 0), offset, hue * shade);
}

@fragment fn paint(corner: Corner) -> @location(0) vec4f {
  return vec4f(corner.colour, 1) * 0.8 * saturate(1.5 - 1.5 * dot(corner.offset, corner.offset));
}`;

/** By columns. Its third row is zero, since the order of drawing does the work of a depth test. */
function cameraAt(/** @type {number} */ angle, /** @type {number} */ distance, /** @type {number} */ aspect) {
  const [sin, cos, rise, run] = [Math.sin(angle), Math.cos(angle), Math.sin(TILT), Math.cos(TILT)];
  const column = (across, up, away) => [(FOCAL_LENGTH * across) / aspect, FOCAL_LENGTH * up, 0, away];
  return [
    column(cos, rise * sin, run * sin),
    column(0, run, -rise),
    column(-sin, rise * cos, run * cos),
    column(0, 0.08, distance),
  ]
    .flat()
    .map(Math.fround);
}

/** @param {import("wycl").Gpu} gpu @returns {import("./demo.js").Demo} */
export function cloud(gpu) {
  const [{ device }, canvas, format] = [gpu, $("cloud-view"), navigator.gpu.getPreferredCanvasFormat()];
  const [context, module] = [canvas.getContext("webgpu"), device.createShaderModule({ code: SHADER })];
  const over = { srcFactor: "one", dstFactor: "one-minus-src-alpha" };
  const compiling = device.createRenderPipelineAsync({
    layout: "auto",
    vertex: { module },
    fragment: { module, targets: [{ format, blend: { color: over, alpha: over } }] },
  });
  const [uniforms, count, drawArguments] = [
    gpu.zeros(20),
    gpu.zeros(1, { dtype: "u32" }),
    gpu.array(Uint32Array.of(0, 1, 0, 0)),
  ];
  // One instance with three corners for each point draws far faster than an instance for each.
  const countCorners = count.map("3u * x").prepare(drawArguments.slice({ end: 1 }));
  let [points, order, plan, pipeline, group] = [];
  let angle = 0;
  context.configure({ device, format });

  function draw(/** @type {number[]} */ camera) {
    const radius = 2.6 * points.size ** -0.5;
    uniforms.write([...camera, (radius * canvas.height) / canvas.width, radius, 0, 0]);
    countCorners.run();
    const [encoder, view] = [device.createCommandEncoder(), context.getCurrentTexture().createView()];
    const clearValue = [0.024, 0.031, 0.078, 1];
    const pass = encoder.beginRenderPass({
      colorAttachments: [{ view, clearValue, loadOp: "clear", storeOp: "store" }],
    });
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, group);
    pass.drawIndirect(drawArguments.buffer, 0);
    pass.end();
    device.queue.submit([encoder.finish()]);
    return device.queue.onSubmittedWorkDone();
  }

  return {
    sizes: [30_000, 400_000, 1_500_000, 4_000_000],
    data: "points",
    rival: "cullAndSort",
    method:
      "Each time is a median, up to the count's arrival, without drawing. JavaScript sorts a typed array, in a worker.",
    // A point at the very edge of the view may round either way.
    agree: (own, rivals) => Math.abs(own - rivals) <= 2 + 1e-5 * own,

    async load(data, { redraw }) {
      $("cloud-distance").oninput = window.onresize = redraw;
      // wycl leaves a buffer that has been taken to its taker.
      for (const array of points ? [points, order] : []) array.buffer.destroy();
      for (const old of [plan, points, order]) old?.destroy();
      points = gpu.array(data, { dtype: "f32x4" });
      order = gpu.zeros(points.size, { dtype: "u32" });
      plan = cullAndSort(points, cameraAt(0, 1, 1), order, count);
      [pipeline] = await Promise.all([compiling, plan.ready(), countCorners.ready()]);
      const entries = [uniforms, points, order].map(({ buffer }, binding) => ({ binding, resource: { buffer } }));
      group = device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });
    },

    async frame(seconds) {
      angle += 0.2 * seconds;
      const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
        Math.max(1, Math.round(side * Math.min(devicePixelRatio, 2))),
      );
      const [camera, start] = [cameraAt(angle, $("cloud-distance").valueAsNumber, width / height), performance.now()];
      plan.set("camera", camera);
      plan.run();
      const [answer, milliseconds] = [await count.item(), performance.now() - start];
      if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
      await draw(camera);
      $("cloud-count").textContent = `${counted(answer)} of ${counted(points.size)} points are in view`;
      return { milliseconds, argument: camera, answer };
    },
  };
}
