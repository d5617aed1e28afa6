import { resultOf } from "../generated/wycl_js.js";
import { anything, flag, isList, isPlain, number, oneOf, oneOrMany, optionsOf, refuse, text, word } from "./checks.js";
import { type Constant, constants, declarations } from "./constants.js";
import { elementOf } from "./data.js";
import { type AsDType, checkDType, type DType, type Integer, type Scalar } from "./dtypes.js";
import { ArgumentError, errorOf } from "./errors.js";

/** The dtype of a sum or a product. Integers are added in 64 bits, and so arrive as BigInts. */
export type Sum<S> = S extends "f64" ? S : S extends `i${number}` ? "i64" : S extends "bool" | Integer ? "u64" : "f32";
/** The dtype of a mean, a quantile or the edges of bins. */
export type Mean<S> = S extends "f16" | "bf16" | "f32" ? "f32" : "f64";
type Real<S> = S extends "f64" ? S : "f32";

/** What each built-in operator gives for the scalar `S`. */
interface Results<S> {
  sum: Sum<S>;
  prod: Sum<S>;
  mean: Mean<S>;
  min: S;
  max: S;
  any: "bool";
  all: "bool";
  argmax: "u32";
  argmin: "u32";
  var: Real<S>;
  std: Real<S>;
  norm1: Real<S>;
  norm2: Real<S>;
  logsumexp: Real<S>;
  "exact-sum": Real<S>;
  "exact-mean": Mean<S>;
  count: "u32";
  "count-nonzero": "u32";
  "wrapping-sum": S;
  "bit-and": S;
  "bit-or": S;
  "bit-xor": S;
  "weighted-mean": "f32";
  covariance: "f32";
  correlation: "f32";
}

/** A built-in operator. The last three take the pairs that `zip` gives. */
export type OperatorName = keyof Results<Scalar>;

const NAMES = (
  "sum prod mean min max any all argmax argmin var std norm1 norm2 logsumexp exact-sum exact-mean count count-nonzero " +
  "wrapping-sum bit-and bit-or bit-xor weighted-mean covariance correlation"
).split(" ");

const operatorName = oneOf(NAMES);

export interface OperatorOptions {
  /** Leaves out the elements that are NaN, as NumPy's `nansum` does. */
  skipNaN?: boolean;
  /** A result to start from, as NumPy's `initial`. For vectors it may have a value for each component. */
  init?: number | bigint | boolean | ArrayLike<number | bigint | boolean>;
  /** What `var`, `std` and `covariance` take from the count before they divide by it. */
  ddof?: number;
  /** Lets the last of equal elements win in `argmax` and `argmin`. */
  last?: boolean;
}

/** Your own operator. Each text is a WGSL expression, or statements that return. */
export interface WgslOperator {
  /** Joins the accumulators `a` and `b`, where `a` has the earlier elements. It must be associative. */
  combine: string;
  /** The accumulator of no elements. With none, there must be elements. */
  identity?: string;
  /** Makes an accumulator of the element `value`, whose place is `index.lo`. */
  lift?: string;
  /** Makes a result of the accumulator `acc`. */
  finish?: string;
  /** Makes an accumulator of `init`. */
  seed?: string;
  /** The dtype that WGSL knows as `Acc`. It is the element's by default. */
  accumulator?: DType;
  /** The dtype that WGSL knows as `Output`. It is the accumulator's by default. */
  output?: DType;
  /** Promises that `a` and `b` may change places, which is faster. */
  commutative?: boolean;
  constants?: Record<string, Constant>;
  /** WGSL functions, structs and `const`s for the other texts. */
  functions?: string;
}

type Single = OperatorName | ({ name: OperatorName } & OperatorOptions) | (WgslOperator & OperatorOptions);
/** An array of up to six operators runs them in one pass, and gives a tuple. */
export type Operator = Single | readonly Single[];

type BuiltInResult<Name extends OperatorName, D> = Name extends "count"
  ? "u32"
  : D extends `${infer S extends Scalar}x${infer N extends number}`
    ? `${Results<S>[Name] & Scalar}x${N}`
    : Results<D>[Name];

/** The dtype that the operator `Op` gives for elements `D`. */
export type Result<Op, D> = AsDType<
  DType extends D
    ? DType
    : Op extends OperatorName
      ? BuiltInResult<Op, D>
      : Op extends { name: infer Name extends OperatorName }
        ? BuiltInResult<Name, D>
        : Op extends readonly unknown[]
          ? { readonly [Member in keyof Op]: Result<Op[Member], D> }
          : Op extends { output: infer Output }
            ? Output
            : Op extends { accumulator: infer Accumulator }
              ? Accumulator
              : D
>;

/** What lies between two ranks, as in NumPy. */
export type QuantileMethod = "linear" | "lower" | "higher" | "nearest" | "midpoint";
/** What `groupBy` and `window` can say of some elements. */
export type Summary = Operator | "median" | { quantile: number | ArrayLike<number>; method?: QuantileMethod };
export type Summarised<Op, D> = Op extends "median" | { quantile: unknown } ? Mean<D> : Result<Op, D>;

/** @internal */
export const quantileMethod = oneOf(["linear", "lower", "higher", "nearest", "midpoint"]);

/** Of the shares `q`, or of the `"median"`. @internal */
export function describeQuantile(q: unknown, options: { method?: unknown; skipNaN?: unknown }): object {
  const { method, skipNaN } = options;
  if (q === "median") return { shares: [0.5], method: q, skipNaN };
  return { shares: oneOrMany(number)(q, "q"), hasShareAxis: isList(q), method, skipNaN };
}

/** @internal */
export const OPERATOR_OPTIONS = { skipNaN: flag, init: anything, ddof: word, last: flag };

const WGSL_PARTS = {
  combine: text,
  identity: text,
  lift: text,
  finish: text,
  seed: text,
  accumulator: checkDType,
  output: checkDType,
  commutative: flag,
  constants,
  functions: text,
};

const TAKEN_BY = {
  ddof: ["var", "std", "covariance"],
  last: ["argmax", "argmin"],
  init: "sum prod min max any all exact-sum wrapping-sum bit-and bit-or bit-xor".split(" "),
};

/** The descriptor of `operator` for elements of `dtype`. It takes the checked `options` of its call too. @internal */
export function describeOperator(
  operator: unknown,
  dtype: DType,
  options: { [Name in keyof OperatorOptions]?: unknown },
): object {
  const { skipNaN, init, ddof, last } = options;
  if (typeof operator === "string" && (init ?? ddof ?? last) === undefined)
    return { name: operatorName(operator, "the operator"), skipNaN };
  if (Array.isArray(operator) && operator.length > 0 && !operator.some(Array.isArray)) {
    if ((init ?? ddof ?? last) === undefined)
      return { members: Array.from(operator, (member) => describeOperator(member, dtype, { skipNaN })) };
    throw new ArgumentError(
      "invalid-argument",
      'give init, ddof or last to one of several operators, as in { name: "std", ddof: 1 }',
    );
  }
  const described: Record<string, unknown> = { skipNaN, init, ddof, last, ...partsOf(operator) };
  for (const [option, names] of Object.entries(TAKEN_BY)) {
    const isTaken = names.includes(described.name as string) || (option === "init" && "combine" in described);
    if (described[option] !== undefined && !isTaken) {
      throw new ArgumentError("invalid-argument", `the option ${option} is only for ${names.join(", ")}`);
    }
  }
  if (described.init === undefined) return described;
  const output = outputOf({ ...described, init: undefined }, dtype);
  return { ...described, init: elementOf(described.init, output, "init") };
}

function partsOf(operator: unknown): object {
  if (typeof operator === "string") return { name: operatorName(operator, "the operator") };
  if (isPlain(operator) && operator.combine !== undefined) {
    const parts = optionsOf("an operator in WGSL", operator, { ...WGSL_PARTS, ...OPERATOR_OPTIONS });
    return { ...parts, ...declarations(parts) };
  }
  if (isPlain(operator) && operator.name !== undefined)
    return optionsOf("a built-in operator", operator, { name: operatorName, ...OPERATOR_OPTIONS });
  return refuse("the operator", "a name, an object with name or combine, or an array of those", operator);
}

function outputOf(operator: object, dtype: DType): DType {
  try {
    return resultOf(operator, dtype);
  } catch (thrown) {
    throw errorOf(thrown);
  }
}
