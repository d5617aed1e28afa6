import type { AnyDType, DType } from "./dtypes.js";
import { Indices } from "./verbs/indices.js";

/** Elements that the verbs can read: an array, an expression or a call. Each class in its line of ancestors adds some verbs. */
export abstract class Source<D extends DType = AnyDType> extends Indices<D> {}

/** Elements that are computed inside the verb that reads them. */
export class Expression<D extends DType = AnyDType> extends Source<D> {}
