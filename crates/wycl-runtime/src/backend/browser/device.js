// The calls that the Rust back end makes on a GPUDevice. WebGPU's globals, such as GPUBufferUsage, are
// not used, since Node has none.

const COMPUTE_STAGE = 4;
const MAP_READ = 1;
const TEXTURE_BINDING = 4;
const UNIFORMS = 2;

/** @type {readonly GPUErrorFilter[]} */
const FILTERS = ["validation", "internal", "out-of-memory"];

/** @typedef {{ pipeline: GPUComputePipeline, layout: GPUBindGroupLayout }} Pipeline */

/** @type {WeakMap<object, number>} */
const identities = new WeakMap();
let lastIdentity = 0;

/** A number that is the same for the same object. @param {object} object */
export function identity(object) {
  if (!identities.has(object)) identities.set(object, ++lastIdentity);
  return identities.get(object);
}

/** @param {GPUBuffer} buffer */
export function destroy(buffer) {
  buffer.destroy();
}

export class Device {
  #device;
  /** What a call threw since the scopes were pushed. An exception must not unwind through Rust. @type {unknown} */
  #thrown;
  /** @type {GPUBindGroupLayoutEntry[]} */
  #slots = [];
  /** @type {GPUBindGroupEntry[]} */
  #entries = [];

  /** @param {GPUDevice} device */
  constructor(device) {
    this.#device = device;
  }

  /** @template T @param {() => T} call */
  #attempt(call) {
    try {
      return call();
    } catch (error) {
      this.#thrown ??= error;
      return undefined;
    }
  }

  /** @param {Exclude<keyof GPUSupportedLimits, "__brand">} name */
  limit(name) {
    return this.#device.limits[name];
  }

  isSoftware() {
    const info = this.#device.adapterInfo;
    return Boolean(info?.isFallbackAdapter) || /swiftshader|llvmpipe/i.test(`${info?.architecture} ${info?.device}`);
  }

  /** Browsers tell only the vendor, and the others make integrated GPUs too. */
  isDiscrete() {
    return this.#device.adapterInfo?.vendor === "nvidia";
  }

  async lost() {
    const { reason, message } = await this.#device.lost;
    return message || reason;
  }

  pushScopes() {
    for (const filter of FILTERS) this.#device.pushErrorScope(filter);
  }

  /** Gives true for a lack of memory, or else the first error's message, if there is one. */
  popScopes() {
    const thrown = this.#thrown;
    this.#thrown = undefined;
    return Promise.all(FILTERS.map(() => this.#device.popErrorScope())).then(
      ([memory, internal, validation]) =>
        Boolean(memory) || (thrown ? String(thrown) : (internal ?? validation)?.message),
      String,
    );
  }

  /** @param {number} size @param {number} usage */
  createBuffer(size, usage) {
    return this.#attempt(() => this.#device.createBuffer({ label: "wycl", size, usage }));
  }

  /** @param {GPUBuffer} buffer @param {number} at @param {Uint8Array<ArrayBuffer>} bytes */
  writeBuffer(buffer, at, bytes) {
    this.#attempt(() => this.#device.queue.writeBuffer(buffer, at, bytes));
  }

  /** @param {GPUBuffer} buffer @param {number} size */
  async map(buffer, size) {
    await buffer.mapAsync(MAP_READ, 0, size);
  }

  /** @param {GPUBuffer} buffer @param {number} size */
  mapped(buffer, size) {
    return new Uint8Array(buffer.getMappedRange(0, size));
  }

  /** @param {GPUBuffer} buffer */
  unmap(buffer) {
    this.#attempt(() => buffer.unmap());
  }

  /** @param {GPUTexture} texture @param {boolean} isArray @param {boolean} isDepth */
  createView(texture, isArray, isDepth) {
    const [dimension, aspect] = /** @type {const} */ ([isArray ? "2d-array" : "2d", isDepth ? "depth-only" : "all"]);
    return this.#attempt(() => texture.createView({ label: "wycl", dimension, aspect, usage: TEXTURE_BINDING }));
  }

  /** Adds a buffer to the next pipeline's layout. @param {GPUBufferBindingType} type */
  bufferSlot(type) {
    const buffer = { type, hasDynamicOffset: this.#slots.length < UNIFORMS };
    this.#slots.push({ binding: this.#slots.length, visibility: COMPUTE_STAGE, buffer });
  }

  /** @param {GPUTextureSampleType} sampleType @param {boolean} isArray */
  textureSlot(sampleType, isArray) {
    const texture = /** @type {const} */ ({ sampleType, viewDimension: isArray ? "2d-array" : "2d" });
    this.#slots.push({ binding: this.#slots.length, visibility: COMPUTE_STAGE, texture });
  }

  /** @param {string} code */
  createModule(code) {
    return this.#attempt(() => this.#device.createShaderModule({ label: "wycl", code }));
  }

  /** The first error's message and its offset in UTF-16, if there is one. @param {GPUShaderModule} module */
  async complaint(module) {
    const error = (await module.getCompilationInfo()).messages.find(({ type }) => type === "error");
    return error && [error.message, error.lineNum > 0 ? error.offset : undefined];
  }

  /** @param {GPUShaderModule} module @returns {Pipeline | undefined} */
  createPipeline(module) {
    return this.#attempt(() => {
      const layout = this.#device.createBindGroupLayout({ entries: this.#slots.splice(0) });
      const pipeline = this.#device.createComputePipeline({
        label: "wycl",
        layout: this.#device.createPipelineLayout({ bindGroupLayouts: [layout] }),
        compute: { module, entryPoint: "wycl_main" },
      });
      return { pipeline, layout };
    });
  }

  /** Adds to the next bind group. @param {GPUBuffer} buffer @param {number} offset @param {number} size */
  bufferEntry(buffer, offset, size) {
    this.#entries.push({ binding: this.#entries.length, resource: { buffer, offset, size } });
  }

  /** @param {GPUTextureView} resource */
  textureEntry(resource) {
    this.#entries.push({ binding: this.#entries.length, resource });
  }

  /** @param {Pipeline} pipeline */
  createBindGroup(pipeline) {
    const entries = this.#entries.splice(0);
    return this.#attempt(() => this.#device.createBindGroup({ layout: pipeline.layout, entries }));
  }

  /** @param {Commands} commands */
  submit(commands) {
    this.#attempt(() => {
      const encoder = this.#device.createCommandEncoder({ label: "wycl" });
      commands.appendTo(encoder);
      this.#device.queue.submit([encoder.finish()]);
    });
  }

  async workDone() {
    await this.#device.queue.onSubmittedWorkDone();
  }
}

/** Dispatches and copies, in order. */
export class Commands {
  /** @type {({ dispatch: (pass: GPUComputePassEncoder) => void } | { copy: (encoder: GPUCommandEncoder) => void })[]} */
  #commands = [];

  /**
   * @param {Pipeline} pipeline @param {GPUBindGroup} group @param {number} paramsAt @param {number} constantsAt
   * @param {number} x @param {number} y
   */
  dispatch(pipeline, group, paramsAt, constantsAt, x, y) {
    this.#commands.push({
      dispatch: (pass) => {
        pass.setPipeline(pipeline.pipeline);
        pass.setBindGroup(0, group, [paramsAt, constantsAt]);
        pass.dispatchWorkgroups(x, y);
      },
    });
  }

  /** @param {GPUBuffer} from @param {number} start @param {GPUBuffer} to @param {number} at @param {number} size */
  copy(from, start, to, at, size) {
    this.#commands.push({ copy: (encoder) => encoder.copyBufferToBuffer(from, start, to, at, size) });
  }

  /** A pass takes only the commands of a plan, which has no copies. @param {GPUCommandEncoder | GPUComputePassEncoder} target */
  appendTo(target) {
    /** @type {GPUComputePassEncoder | undefined} */
    let pass;
    for (const command of this.#commands) {
      if ("dispatch" in command) {
        if ("beginComputePass" in target) pass ??= target.beginComputePass({ label: "wycl" });
        command.dispatch(pass ?? /** @type {GPUComputePassEncoder} */ (target));
      } else {
        pass?.end();
        pass = undefined;
        command.copy(/** @type {GPUCommandEncoder} */ (target));
      }
    }
    pass?.end();
  }
}
