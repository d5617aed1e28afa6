import init from "../generated/wycl_js.js";
import { type Check, has, oneOf, optionsOf, refuse } from "./checks.js";
import { DeviceError } from "./errors.js";
import { Gpu } from "./gpu.js";

export interface FromOptions {
  /** The URL or the bytes of the package's `wycl.wasm`, for a bundler that does not put it beside the JavaScript. */
  wasm?: string | URL | BufferSource;
}

export interface OpenOptions extends FromOptions {
  /** What to use in place of `navigator.gpu`, such as `create([])` of the package `webgpu` in Node. wycl keeps it alive. */
  gpu?: GPU;
  /** It is `"high-performance"` by default. */
  powerPreference?: GPUPowerPreference;
}

/** The limits whose defaults would hold wycl back. */
const LIMITS = [
  "maxBufferSize",
  "maxStorageBufferBindingSize",
  "maxStorageBuffersPerShaderStage",
  "maxComputeWorkgroupStorageSize",
  "maxComputeInvocationsPerWorkgroup",
  "maxComputeWorkgroupSizeX",
] as const;

const NO_WEBGPU =
  "WebGPU is not available. It needs a current browser, and a page from https or localhost; on Linux, a browser's " +
  "flags may have to enable it. In Node, give open the option gpu, from the package webgpu.";

type Wasm = NonNullable<FromOptions["wasm"]>;
interface NodeProcess {
  getBuiltinModule(name: "node:fs"): { readFileSync(url: URL): BufferSource };
}

const wasm: Check<Wasm> = (value, name) =>
  typeof value === "string" || value instanceof URL || has(value, "byteLength")
    ? (value as Wasm)
    : refuse(name, "a URL or bytes", value);

/**
 * Dawn in Node crashes if its object is collected while anything of a device's is alive or pending. Those may
 * outlive the `Gpu`, and nothing tells when the last has gone.
 */
const openers = new Set<GPU>();

let loading: Promise<unknown> | undefined;

function load(source: Wasm = new URL("./wycl.wasm", import.meta.url)): Promise<unknown> {
  const start = async () => {
    // Node's fetch reads no files. Bundlers for browsers would trip over an import of its module.
    const node = (globalThis as { process?: NodeProcess }).process;
    const isFile = source instanceof URL && source.protocol === "file:";
    await init({ module_or_path: node && isFile ? node.getBuiltinModule("node:fs").readFileSync(source) : source });
  };
  loading ??= start().catch((cause: unknown) => {
    loading = undefined;
    throw new DeviceError("no-wasm", `cannot load wycl.wasm: ${cause}. The option wasm can say where it is`, { cause });
  });
  return loading;
}

/** Works on your device, within the limits that you opened it with. Its error handlers are left alone. */
export async function from(device: GPUDevice, options?: FromOptions): Promise<Gpu> {
  if (!has(device, "createComputePipeline")) refuse("the device", "a GPUDevice", device);
  await load(optionsOf("from", options, { wasm }).wasm);
  return new Gpu(device);
}

/** Opens a device with the largest buffers that its adapter allows. */
export async function open(options?: OpenOptions): Promise<Gpu> {
  const gpu: Check<GPU> = (value, name) =>
    has(value, "requestAdapter") ? (value as GPU) : refuse(name, "a GPU, as navigator.gpu is", value);
  const given = optionsOf("open", options, { wasm, gpu, powerPreference: oneOf(["high-performance", "low-power"]) });
  const opener = given.gpu ?? globalThis.navigator?.gpu;
  if (given.gpu) openers.add(given.gpu);
  const request = opener?.requestAdapter({ powerPreference: given.powerPreference ?? "high-performance" });
  const [adapter] = await Promise.all([request, load(given.wasm)]);
  if (!adapter) throw new DeviceError("no-webgpu", opener ? `No GPU adapter was found, so ${NO_WEBGPU}` : NO_WEBGPU);
  const requiredLimits = Object.fromEntries(LIMITS.map((limit) => [limit, adapter.limits[limit]]));
  const device = await adapter.requestDevice({ label: "wycl", requiredLimits }).catch((cause: unknown) => {
    throw new DeviceError("no-webgpu", `the GPU adapter cannot be opened: ${cause}`, { cause });
  });
  return new Gpu(device, true);
}
