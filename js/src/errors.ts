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
  data: [
    "invalid-key",
    "invalid-offsets",
    "invalid-index",
    "invalid-count",
    "invalid-weight",
    "not-sorted",
    "too-many-results",
    "length-past-capacity",
  ],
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

/** A key, an index, a count, a weight or a length in your data cannot be used. */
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
  "The option dtype gives the type of an expression. A constant that is a plain number is an f32, and { u32: 7 } is a u32.";

/** What the library says of Rust, and the same of JavaScript. */
const TRANSLATIONS: [RegExp, string][] = [
  [/\[(\w+); (\d+)\]/g, "$1x$2"],
  [/\n {2}from `\w+` at .*$/, ""],
  [/`as_view` gives all the room/, "`run().whole()` gives all the room"],
  [/use a mask in its place/, "use the option where in its place"],
  [/is a Rust (\w+); give it as (\w+)/, "has the dtype $1; give it as { $2: value }"],
  [
    /an f64 is a `wycl_f64` of two words.*/,
    "an f64 is two words, which WGSL's operators do not take; filter with `between`, compare with `wycl_f64_less`, or convert with `wycl_f64_to_f32`",
  ],
  [/`WrappingSum` and .* give 32 bits/, 'The operator "wrapping-sum" gives 32 bits, and `between` filters any dtype'],
  [/only the body of `parallel_for_nd_range` can do/, "no expression or operator can do"],
  [/needs a kernel that has called `sub_groups\(\)`/, "cannot be used in an expression or an operator"],
  [/is declared with `read`, and/, "is a table, and"],
];

/** The error for what the WebAssembly threw, which is a plain object with a code. @internal */
export function errorOf(thrown: unknown): unknown {
  if (thrown instanceof Error) return thrown;
  const { code, message } = thrown as { code: never; message: string };
  const kind = (Object.keys(KINDS) as (keyof typeof KINDS)[]).find((kind) => KINDS[kind].includes(code));
  if (!kind) return thrown;
  const told = TRANSLATIONS.reduce((text, [ofRust, own]) => text.replace(ofRust, own), message);
  return new CLASSES[kind](code, kind === "shader" && ABOUT_TYPES.test(told) ? `${told}\n${ON_TYPES}` : told);
}
