// Keeps wycl's work on a queue in order while some of it waits for pipelines. A pipeline that is not compiled in the
// background stalls the page's frames, but work that the caller could observe must never wait. Work overtakes
// what waits if neither writes what the other uses, so a plan in a loop of frames is not held up by a new call.

export class Pipeline {
  #make;
  /** @type {GPUComputePipeline | undefined} */
  #compiled;
  /** Whether to use it would stall nothing. */
  isReady = false;
  /** Gives the error's message, if it has one. @type {Promise<string | undefined>} */
  ready;
  layout;
  /** For each binding, whether it is writable. */
  writes;

  /** @param {GPUDevice} device @param {GPUShaderModule} module @param {GPUBindGroupLayoutEntry[]} slots */
  constructor(device, module, slots) {
    this.layout = device.createBindGroupLayout({ entries: slots });
    this.writes = slots.map(({ buffer }) => buffer?.type === "storage");
    const descriptor = {
      label: "wycl",
      layout: device.createPipelineLayout({ bindGroupLayouts: [this.layout] }),
      compute: { module, entryPoint: "wycl_main" },
    };
    this.#make = () => device.createComputePipeline(descriptor);
    const compile = async () => {
      // The call that needs it may yet turn out unable to wait, and it would then be compiled twice.
      await undefined;
      if (this.#compiled) return undefined;
      const compiled = await device.createComputePipelineAsync(descriptor);
      this.#compiled ??= compiled;
      return undefined;
    };
    this.ready = compile()
      .catch(String)
      .finally(() => {
        this.isReady = true;
      });
  }

  /** Compiles it now, unless that is done. The result of a mistake is an invalid pipeline. */
  get() {
    this.#compiled ??= this.#make();
    this.isReady = true;
    return this.#compiled;
  }
}

/** Each buffer or texture that some work uses, and whether it may write that. @typedef {[object, boolean][]} Uses */

export class Order {
  /** @type {{ pipelines: Pipeline[], uses: Uses, run: () => void }[]} */
  #waiting = [];
  /** What all of those use. @type {Map<object, boolean>} */
  #used = new Map();

  /** @param {GPUDevice} device @param {GPUShaderModule} module @param {GPUBindGroupLayoutEntry[]} slots */
  newPipeline(device, module, slots) {
    const pipeline = new Pipeline(device, module, slots);
    pipeline.ready.then(() => this.#advance());
    return pipeline;
  }

  /** Whether work with these uses must follow some that waits. With none given, it follows all. @param {() => Uses} [uses] */
  isBehind(uses) {
    if (this.#waiting.length === 0) return false;
    return (
      uses?.().some(([resource, writes]) => (writes ? this.#used.has(resource) : this.#used.get(resource))) ?? true
    );
  }

  /**
   * Does `work`, which must not throw, once all that it is behind is done and the `pipelines` are ready.
   * @template T @param {() => T} work @param {() => Uses} [uses] @param {Pipeline[]} pipelines
   * @returns {T | Promise<Awaited<T>>}
   */
  inTurn(work, uses, pipelines = []) {
    if (!this.isBehind(uses) && pipelines.every(({ isReady }) => isReady)) return work();
    return new Promise((resolve) => {
      const entry = { pipelines, uses: uses?.() ?? [], run: () => resolve(/** @type {Awaited<T>} */ (work())) };
      this.#waiting.push(entry);
      this.#note(entry.uses);
    });
  }

  /** Does the work that these uses are behind, whatever that has to compile. @param {() => Uses} uses */
  makeWayFor(uses) {
    if (this.isBehind(uses)) this.#run(this.#waiting.length);
  }

  /** @param {Uses} uses */
  #note(uses) {
    for (const [resource, writes] of uses) this.#used.set(resource, writes || Boolean(this.#used.get(resource)));
  }

  #advance() {
    const blocked = this.#waiting.findIndex(({ pipelines }) => pipelines.some(({ isReady }) => !isReady));
    this.#run(blocked < 0 ? this.#waiting.length : blocked);
  }

  /** @param {number} count */
  #run(count) {
    for (const { run } of this.#waiting.splice(0, count)) run();
    this.#used.clear();
    for (const { uses } of this.#waiting) this.#note(uses);
  }
}
