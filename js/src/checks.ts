// Checks the form of arguments, since JavaScript has no compiler that would.

import { ArgumentError } from "./errors.js";

/** Gives the `value` of the argument `name` as the WebAssembly wants it, or throws. */
export type Check<T> = (value: unknown, name: string) => T;

export function shown(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 60));
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  return Array.isArray(value)
    ? `an array of ${value.length}`
    : `an object of the class ${value.constructor?.name ?? "Object"}`;
}

export function refuse(
  name: string,
  wanted: string,
  value: unknown,
  code: ArgumentError["code"] = "invalid-argument",
): never {
  throw new ArgumentError(code, `${name} must be ${wanted}, and not ${shown(value)}`);
}

export function isPlain(value: unknown): value is Record<string, unknown> {
  return (
    typeof value === "object" && value !== null && Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value) === null
  );
}

export function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);
}

/** WebGPU's classes are not global in Node, so their objects are known by a `member`. */
export function has(value: unknown, member: string): boolean {
  return typeof value === "object" && value !== null && member in value;
}

export const flag: Check<boolean> = (value, name) =>
  typeof value === "boolean" ? value : refuse(name, "true or false", value);
export const text: Check<string> = (value, name) =>
  typeof value === "string" ? value : refuse(name, "a string", value);
export const number: Check<number> = (value, name) =>
  typeof value === "number" ? value : refuse(name, "a number", value);
export const edge: Check<number | bigint> = (value, name) =>
  typeof value === "number" || (typeof value === "bigint" && value >= -(2n ** 63n) && value <= 2n ** 64n)
    ? value
    : refuse(name, "a number, or a bigint of up to 64 bits", value);

/** A seed, or the number of a stream. */
export const wide: Check<bigint> = (value, name) =>
  (typeof value === "bigint" && value >= 0n && value < 2n ** 64n) || (Number.isSafeInteger(value) && Number(value) >= 0)
    ? BigInt(value as number)
    : refuse(name, "an integer or a bigint from 0 to 2 ** 64 - 1", value);
export const anything: Check<unknown> = (value) => value;

export function integerIn(least: number, most: number, wanted: string, code?: ArgumentError["code"]): Check<number> {
  return (value, name) =>
    typeof value === "number" && Number.isInteger(value) && value >= least && value <= most
      ? value
      : refuse(name, wanted, value, code);
}

const { MAX_SAFE_INTEGER } = Number;
export const integer = integerIn(-MAX_SAFE_INTEGER, MAX_SAFE_INTEGER, "an integer");
export const count = integerIn(0, MAX_SAFE_INTEGER, "an integer that is not negative");
export const word = integerIn(0, 2 ** 32 - 1, "an integer from 0 to 2 ** 32 - 1");
export const axis = integerIn(-(2 ** 31), 2 ** 31 - 1, "the number of an axis", "invalid-axis");

export function listOf<T>(item: Check<T>): Check<T[]> {
  return (value, name) =>
    isList(value)
      ? Array.from(value, (each, index) => item(each, `${name}[${index}]`))
      : refuse(name, "an array", value);
}

export function pairOf<T>(item: Check<T>): Check<T[]> {
  return (value, name) =>
    isList(value) && value.length === 2 ? listOf(item)(value, name) : refuse(name, "an array of two", value);
}

export function oneOrMany<T>(item: Check<T>): Check<T[]> {
  return (value, name) => (isList(value) ? listOf(item)(value, name) : [item(value, name)]);
}

export function recordOf<T>(item: Check<T>): Check<Record<string, T>> {
  return (value, name) =>
    isPlain(value)
      ? Object.fromEntries(Object.entries(value).map(([key, each]) => [key, item(each, `${name}.${key}`)]))
      : refuse(name, "a plain object", value);
}

export function oneOf<const T extends string>(choices: readonly T[]): Check<T> {
  return (value, name) =>
    choices.find((choice) => choice === value) ?? refuse(name, `one of ${choices.join(", ")}`, value);
}

export const shape = oneOrMany(integerIn(0, MAX_SAFE_INTEGER, "an integer that is not negative", "invalid-shape"));

export function sizeOf(shape: readonly number[]): number {
  return shape.reduce((size, length) => size * length, 1);
}

export type Checked<Checks> = { [Name in keyof Checks]?: Checks[Name] extends Check<infer T> ? T : never };

/** The options that the function `caller` was given, each through its check. An unknown one is refused. */
export function optionsOf<Checks extends Record<string, Check<unknown>>>(
  caller: string,
  given: unknown,
  checks: Checks,
): Checked<Checks> {
  if (given === undefined) return {};
  const known = () => Object.keys(checks).join(", ");
  if (!isPlain(given)) refuse(`the options of ${caller}`, `an object with any of ${known()}`, given);
  const checked: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(given)) {
    const check = Object.hasOwn(checks, name) ? checks[name] : undefined;
    if (!check)
      throw new ArgumentError("invalid-argument", `${caller} has no option ${shown(name)}; it has ${known()}`);
    if (value !== undefined) checked[name] = check(value, name);
  }
  return checked as never;
}

export function refuseTogether(options: Record<string, unknown>, first: string, second: string): void {
  if (options[first] !== undefined && options[second] !== undefined) {
    throw new ArgumentError("invalid-argument", `the options ${first} and ${second} cannot be given together`);
  }
}
