// The calls that the Rust back end makes on a GPUDevice. WebGPU's globals, such as GPUBufferUsage, are
// not used, since Node has none.
//
// An error scope costs more than a small kernel does. So a call has one only if it makes an object, uses one that is not yet
// known to be valid, or uses one that the caller can reach, and so may have destroyed.

const COMPUTE_STAGE = 4;
const MAP_READ = 1;
const TEXTURE_BINDING = 4;
const UNIFORMS = 2;

/** A larger write may find no memory to pass through. */
const SMALL_WRITE_BYTES = 1 << 16;

/** @type {Record<"invalid" | "allocating" | "compiling", GPUErrorFilter[]>} */
const FILTERS = {
  invalid: ["validation"],
  allocating: ["validation", "out-of-memory"],
  compiling: ["validation", "internal", "out-of-memory"],
};

/** @typedef {import("./order.js").Pipeline} Pipeline */
/** @typedef {import("./commands.js").BindGroup} BindGroup */
/** @typedef {import("./commands.js").Commands} Commands */
/** True for a lack of memory, or else an error's message, if there is one. @typedef {true | string | undefined} Report */

/** @type {WeakMap<object, number>} */
const identities = new WeakMap();
let lastIdentity = 0;

/** A number that is the same for the same object. @param {object} object */
export function identity(object) {
  if (!identities.has(object)) identities.set(object, ++lastIdentity);
  return identities.get(object);
}

/** @param {object} resource @returns {() => import("./order.js").Uses} */
const writing = (resource) => () => [[resource, true]];

export class Device {
  #device;
  #queue;
  #order;
  #settle;
  /** Of the calls since the last was taken. @type {(Report | Promise<Report>)[]} */
  #reports = [];
  /** The buffers that only wycl can reach, and whether each is known to be valid. @type {WeakMap<object, boolean>} */
  #private = new WeakMap();
  /** @type {GPUBindGroupLayoutEntry[]} */
  #slots = [];
  /** @type {(GPUBufferBinding | GPUTextureView)[]} */
  #entries = [];

  /**
   * @param {GPUDevice} device @param {import("./order.js").Order} order
   * @param {(callback: number, hasSucceeded: boolean) => void} settle
   */
  constructor(device, order, settle) {
    this.#device = device;
    this.#queue = device.queue;
    this.#order = order;
    this.#settle = settle;
  }

  /**
   * Starts something after the work on `buffer`, or else after all work, and settles `callback` when it ends.
   * @param {number} callback @param {() => Promise<unknown>} start @param {GPUBuffer} [buffer]
   */
  #callBack(callback, start, buffer) {
    const fail = () => this.#settle(callback, false);
    this.#order.inTurn(() => {
      try {
        start().then(() => this.#settle(callback, true), fail);
      } catch {
        Promise.resolve().then(fail);
      }
    }, buffer && writing(buffer));
  }

  /**
   * Catches what `call` throws too, since an exception must not unwind through Rust.
   * @param {GPUErrorFilter[]} filters @param {() => unknown} call @returns {Report | Promise<Report>}
   */
  #scoped(filters, call) {
    /** @type {string | undefined} */
    let thrown;
    for (const filter of filters) this.#device.pushErrorScope(filter);
    try {
      call();
    } catch (error) {
      thrown = String(error);
    }
    if (filters.length === 0) return thrown;
    return Promise.all(filters.map(() => this.#device.popErrorScope())).then(
      (errors) => (errors[0] && filters.length > 1 ? true : (thrown ?? errors.find(Boolean)?.message)),
      String,
    );
  }

  /** @template T @param {GPUErrorFilter[]} filters @param {() => T} make @param {(made: T) => void} [onValid] */
  #make(filters, make, onValid) {
    /** @type {T | undefined} */
    let made;
    const report = this.#scoped(filters, () => {
      made = make();
    });
    this.#report(report, onValid && (() => onValid(/** @type {T} */ (made))));
    return made;
  }

  /** @param {Report | Promise<Report>} report @param {(() => void) | undefined} [onValid] */
  #report(report, onValid) {
    if (!report) return;
    this.#reports.push(report);
    if (onValid) Promise.resolve(report).then((error) => error || onValid());
  }

  /** The first error of the calls since it was last asked, unless there can be none. @returns {Promise<Report> | undefined} */
  takeReport() {
    if (this.#reports.length === 0) return undefined;
    return Promise.all(this.#reports.splice(0)).then((reports) => reports.find(Boolean));
  }

  /** From now on the caller can reach `resource`, so no work on it may wait. @param {object} resource */
  lend(resource) {
    this.#private.delete(resource);
    this.#order.makeWayFor(writing(resource));
  }

  /** The same for all that `commands` use, which the caller will submit. @param {Commands} commands */
  lendAll(commands) {
    for (const { resources } of commands.groups) for (const resource of resources) this.lend(resource);
    // Their errors are those of the plan, which has its own report.
    for (const pipeline of commands.pipelines) this.#scoped(FILTERS.compiling, () => pipeline.get());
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

  /** @param {number} size @param {number} usage */
  createBuffer(size, usage) {
    const buffer = this.#make(
      FILTERS.allocating,
      () => this.#device.createBuffer({ label: "wycl", size, usage }),
      (valid) => this.#private.has(valid) && this.#private.set(valid, true),
    );
    if (buffer) this.#private.set(buffer, false);
    return buffer;
  }

  /** @param {GPUBuffer | undefined} buffer */
  destroy(buffer) {
    if (buffer) this.#order.inTurn(() => this.#scoped([], () => buffer.destroy()), writing(buffer));
  }

  /** @param {GPUBuffer} buffer @param {number} at @param {Uint8Array<ArrayBuffer>} bytes */
  writeBuffer(buffer, at, bytes) {
    if (bytes.length === 0) return;
    const filters = this.#private.get(buffer) && bytes.length <= SMALL_WRITE_BYTES ? [] : FILTERS.allocating;
    try {
      // The bytes lie in the WebAssembly's memory, and will be gone.
      const kept = this.#order.isBehind(writing(buffer)) ? bytes.slice() : bytes;
      const write = () => this.#scoped(filters, () => this.#queue.writeBuffer(buffer, at, kept));
      this.#report(this.#order.inTurn(write, writing(buffer)));
    } catch {
      this.#report(true);
    }
  }

  /** @param {GPUBuffer} buffer @param {number} size @param {number} callback */
  map(buffer, size, callback) {
    this.#callBack(callback, () => buffer.mapAsync(MAP_READ, 0, size), buffer);
  }

  /** @param {GPUBuffer} buffer @param {number} start @param {number} end */
  copyMapped(buffer, start, end) {
    const words = buffer.getMappedRange(0, 4 * Math.ceil(Math.max(end, 1) / 4));
    return new Uint8Array(new Uint8Array(words, start, end - start));
  }

  /** @param {GPUBuffer} buffer @param {number} size */
  mapped(buffer, size) {
    return new Uint8Array(buffer.getMappedRange(0, size));
  }

  /** @param {GPUBuffer} buffer */
  unmap(buffer) {
    this.#report(this.#scoped([], () => buffer.unmap()));
  }

  /** @param {GPUTexture} texture @param {boolean} isArray @param {boolean} isDepth */
  createView(texture, isArray, isDepth) {
    const [dimension, aspect] = /** @type {const} */ ([isArray ? "2d-array" : "2d", isDepth ? "depth-only" : "all"]);
    return this.#make(FILTERS.invalid, () =>
      texture.createView({ label: "wycl", dimension, aspect, usage: TEXTURE_BINDING }),
    );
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
    return this.#make(FILTERS.invalid, () => this.#device.createShaderModule({ label: "wycl", code }));
  }

  /** The first error's message and its offset in UTF-16, if there is one. @param {GPUShaderModule} module */
  async complaint(module) {
    const error = (await module.getCompilationInfo()).messages.find(({ type }) => type === "error");
    return error && [error.message, error.lineNum > 0 ? error.offset : undefined];
  }

  /** @param {GPUShaderModule} module */
  createPipeline(module) {
    const entries = this.#slots.splice(0);
    const pipeline = this.#make(FILTERS.invalid, () => this.#order.newPipeline(this.#device, module, entries));
    this.#report(pipeline?.ready);
    return pipeline;
  }

  /** Adds to the next bind group. @param {GPUBuffer} buffer @param {number} offset @param {number} size */
  bufferEntry(buffer, offset, size) {
    this.#entries.push({ buffer, offset, size });
  }

  /** @param {GPUTextureView} view */
  textureEntry(view) {
    this.#entries.push(view);
  }

  /** @param {Pipeline} pipeline @returns {BindGroup} */
  createBindGroup(pipeline) {
    const bound = this.#entries.splice(0);
    const entries = bound.map((resource, binding) => ({ binding, resource }));
    const group = this.#make(FILTERS.invalid, () => this.#device.createBindGroup({ layout: pipeline.layout, entries }));
    const resources = bound.map((resource) => (resource && "buffer" in resource ? resource.buffer : resource));
    return { group: /** @type {GPUBindGroup} */ (group), resources, isProven: false };
  }

  /** @param {Commands} commands */
  submit(commands) {
    const isPrivate = commands.every((resource) => this.#private.has(resource));
    const { unproven, copied } = commands;
    const isSure = isPrivate && copied.every((buffer) => this.#private.get(buffer));
    const filters = unproven.length > 0 ? FILTERS.compiling : isSure ? [] : FILTERS.invalid;
    const submit = () =>
      this.#scoped(filters, () => {
        const encoder = this.#device.createCommandEncoder();
        commands.appendTo(encoder);
        this.#queue.submit([encoder.finish()]);
      });
    const uses = () => commands.uses();
    if (!isPrivate) this.#order.makeWayFor(uses);
    this.#report(isPrivate ? this.#order.inTurn(submit, uses, commands.pipelines) : submit(), () => {
      for (const group of unproven) group.isProven = true;
    });
  }

  /** @param {number} callback */
  workDone(callback) {
    this.#callBack(callback, () => this.#queue.onSubmittedWorkDone());
  }

  /** Settles `callback` once the present code has returned or awaited. @param {number} callback */
  soon(callback) {
    Promise.resolve().then(() => this.#settle(callback, true));
  }
}
