// WebGPU does not tell when an encoder is submitted, and a pass does not even tell its encoder. So each
// gets a receipt: a dispatch that sets a word, which is read back now and then. Commands run only once.

const COMPUTE_STAGE = 4;
const MAP_READ = 1;
const USAGE = { words: 0x8c, staging: 0x9 };

const SLOTS_IN_A_PAGE = 64;
/** The largest alignment that a device may ask of a binding. */
const SLOT_BYTES = 256;
const PAGE_BYTES = SLOTS_IN_A_PAGE * SLOT_BYTES;
const RECORDINGS_PER_READ = 16;

const SHADER = `@group(0) @binding(0) var<storage, read_write> has_run: u32;
@compute @workgroup_size(1) fn main() { has_run = 1u; }`;

/**
 * A slot holds the numbers of the recordings in one encoder or pass, until that has run.
 * @typedef {{ words: GPUBuffer, staging: GPUBuffer, group: GPUBindGroup, slots: (number[] | undefined)[] }} Page
 */

export class Receipts {
  #device;
  /** @type {{ pipeline: GPUComputePipeline, layout: GPUBindGroupLayout } | undefined} */
  #kernel;
  /** @type {Page[]} */
  #pages = [];
  /** The slot of each encoder and pass. @type {WeakMap<object, number[]>} */
  #slots = new WeakMap();
  /** @type {number[]} */
  #ended = [];
  #sinceRead = 0;
  #isReading = false;

  /** @param {GPUDevice} device */
  constructor(device) {
    this.#device = device;
  }

  /**
   * Gives `commands` that also leave a receipt for `recording`, wherever they are appended.
   * @param {{ appendTo(target: GPUCommandEncoder | GPUComputePassEncoder): void }} commands @param {number} recording
   */
  around(commands, recording) {
    return {
      appendTo: (/** @type {GPUCommandEncoder | GPUComputePassEncoder} */ target) => {
        let slot = this.#slots.get(target);
        try {
          slot ??= this.#newSlot(target);
        } finally {
          (slot ?? this.#ended).push(recording);
        }
        commands.appendTo(target);
      },
    };
  }

  /** The recordings that have been found to have run. Call it before each new one. */
  takeEnded() {
    if (++this.#sinceRead >= RECORDINGS_PER_READ && !this.#isReading) {
      [this.#sinceRead, this.#isReading] = [0, true];
      // It fails only on a lost device, where nothing more will run.
      this.#read().catch(() => {});
    }
    return Uint32Array.from(this.#ended.splice(0));
  }

  /** @param {GPUCommandEncoder | GPUComputePassEncoder} target */
  #newSlot(target) {
    this.#kernel ??= this.#newKernel();
    const page = this.#pages.find(({ slots }) => slots.includes(undefined)) ?? this.#newPage(this.#kernel.layout);
    const index = page.slots.indexOf(undefined);
    const pass = "beginComputePass" in target ? target.beginComputePass({ label: "wycl" }) : target;
    pass.setPipeline(this.#kernel.pipeline);
    pass.setBindGroup(0, page.group, [index * SLOT_BYTES]);
    pass.dispatchWorkgroups(1);
    if (pass !== target) pass.end();
    const slot = /** @type {number[]} */ ([]);
    page.slots[index] = slot;
    this.#slots.set(target, slot);
    return slot;
  }

  #newKernel() {
    const layout = this.#device.createBindGroupLayout({
      entries: [{ binding: 0, visibility: COMPUTE_STAGE, buffer: { type: "storage", hasDynamicOffset: true } }],
    });
    const pipeline = this.#device.createComputePipeline({
      label: "wycl",
      layout: this.#device.createPipelineLayout({ bindGroupLayouts: [layout] }),
      compute: { module: this.#device.createShaderModule({ code: SHADER }), entryPoint: "main" },
    });
    return { pipeline, layout };
  }

  /** @param {GPUBindGroupLayout} layout */
  #newPage(layout) {
    const words = this.#device.createBuffer({ label: "wycl", size: PAGE_BYTES, usage: USAGE.words });
    const staging = this.#device.createBuffer({ label: "wycl", size: PAGE_BYTES, usage: USAGE.staging });
    const entries = [{ binding: 0, resource: { buffer: words, size: 4 } }];
    const group = this.#device.createBindGroup({ layout, entries });
    /** @type {Page} */
    const page = { words, staging, group, slots: Array(SLOTS_IN_A_PAGE).fill(undefined) };
    this.#pages.unshift(page);
    return page;
  }

  async #read() {
    const pages = this.#pages.filter(({ slots }) => slots.some(Boolean));
    if (pages.length > 0) {
      const encoder = this.#device.createCommandEncoder({ label: "wycl" });
      for (const { words, staging } of pages) encoder.copyBufferToBuffer(words, 0, staging, 0, PAGE_BYTES);
      this.#device.queue.submit([encoder.finish()]);
      await Promise.all(pages.map(({ staging }) => staging.mapAsync(MAP_READ)));
    }
    for (const { words, staging, slots } of pages) {
      const bytes = new Uint8Array(staging.getMappedRange());
      for (const [index, slot] of slots.entries()) {
        if (!slot || bytes[index * SLOT_BYTES] === 0) continue;
        for (const recording of slot) this.#ended.push(recording);
        slots[index] = undefined;
        this.#device.queue.writeBuffer(words, index * SLOT_BYTES, new Uint32Array(1));
      }
      staging.unmap();
    }
    this.#isReading = false;
  }
}
