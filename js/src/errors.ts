const KINDS = {
  argument: [
    "invalid-argument",
    "invalid-axis",
    "invalid-buffer",
    "invalid-dtype",
    "invalid-shape",
    "invalid-texture",
    "empty-reduction",
    "overlap",
    "wrong-gpu",
    "destroyed",
  ],
  shader: ["invalid-wgsl"],
  limit: ["limit-exceeded", "out-of-memory"],
  data: ["invalid-key", "invalid-offsets", "length-past-capacity"],
  device: ["no-webgpu", "no-wasm", "device-lost", "refused"],
} as const;

type CodeOf<Kind extends keyof typeof KINDS> = (typeof KINDS)[Kind][number];

/** What went wrong, in a form that programs can test. */
export type ErrorCode = CodeOf<keyof typeof KINDS>;

/** Every error of wycl's. The `Gpu` still works after all but a lost device. */
export class WyclError extends Error {
  override name = "WyclError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** A call was given something that it cannot use. */
export class ArgumentError extends WyclError {
  declare readonly code: CodeOf<"argument">;
  override name = "ArgumentError";
}

/** Your WGSL does not compile. The message gives the line and the column. */
export class ShaderError extends WyclError {
  declare readonly code: CodeOf<"shader">;
  override name = "ShaderError";
}

/** The work is too large for the device, or for wycl. */
export class LimitError extends WyclError {
  declare readonly code: CodeOf<"limit">;
  override name = "LimitError";
}

/** A key, an offset or a length in your data is out of range. */
export class DataError extends WyclError {
  declare readonly code: CodeOf<"data">;
  override name = "DataError";
}

/** There is no usable device, or it was lost, or it refused the work. */
export class DeviceError extends WyclError {
  declare readonly code: CodeOf<"device">;
  override name = "DeviceError";
}

const CLASSES = {
  argument: ArgumentError,
  shader: ShaderError,
  limit: LimitError,
  data: DataError,
  device: DeviceError,
};

const ABOUT_TYPES = /return type|no matching overload/;
const ON_TYPES =
  "The option dtype gives the type of an expression. A constant that is a plain number is an f32; Uint32Array.of(7) is a u32.";

/** The error for what the WebAssembly threw, which is a plain object with a code. @internal */
export function errorOf(thrown: unknown): unknown {
  if (thrown instanceof Error) return thrown;
  const { code, message } = thrown as { code: never; message: string };
  const kind = (Object.keys(KINDS) as (keyof typeof KINDS)[]).find((kind) => KINDS[kind].includes(code));
  if (kind === "shader") return new ShaderError(code, ABOUT_TYPES.test(message) ? `${message}\n${ON_TYPES}` : message);
  // The library spells a vector as Rust does.
  return kind ? new CLASSES[kind](code, message.replace(/\[(\w+); (\d+)\]/g, "$1x$2")) : thrown;
}
