// Keeps wycl's work on a queue in order while some of it waits for pipelines. A pipeline that is not compiled in the
// background stalls the page's frames, but work that the caller could observe must never wait.

export class Pipeline {
  #make;
  /** @type {GPUComputePipeline | undefined} */
  #compiled;
  /** Whether to use it would stall nothing. */
  isReady = false;
  /** Gives the error's message, if it has one. @type {Promise<string | undefined>} */
  ready;
  layout;

  /** @param {GPUDevice} device @param {GPUShaderModule} module @param {GPUBindGroupLayout} layout */
  constructor(device, module, layout) {
    const descriptor = {
      label: "wycl",
      layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
      compute: { module, entryPoint: "wycl_main" },
    };
    this.layout = layout;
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

export class Order {
  /** @type {{ pipelines: Pipeline[], run: () => void }[]} */
  #waiting = [];

  get isEmpty() {
    return this.#waiting.length === 0;
  }

  /** @param {GPUDevice} device @param {GPUShaderModule} module @param {GPUBindGroupLayout} layout */
  newPipeline(device, module, layout) {
    const pipeline = new Pipeline(device, module, layout);
    pipeline.ready.then(() => this.#advance());
    return pipeline;
  }

  /**
   * Does `work`, which must not throw, after all earlier work and once the `pipelines` are ready.
   * @template T @param {() => T} work @param {Pipeline[]} pipelines @returns {T | Promise<Awaited<T>>}
   */
  inTurn(work, pipelines = []) {
    if (this.isEmpty && pipelines.every(({ isReady }) => isReady)) return work();
    return new Promise((resolve) => {
      this.#waiting.push({ pipelines, run: () => resolve(/** @type {Awaited<T>} */ (work())) });
    });
  }

  /** Does all work that waits, whatever that has to compile. */
  catchUp() {
    if (!this.isEmpty) for (const { run } of this.#waiting.splice(0)) run();
  }

  #advance() {
    const blocked = this.#waiting.findIndex(({ pipelines }) => pipelines.some(({ isReady }) => !isReady));
    for (const { run } of this.#waiting.splice(0, blocked < 0 ? Infinity : blocked)) run();
  }
}
