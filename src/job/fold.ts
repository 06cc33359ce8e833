import type { Frozen, Type } from "./types/type.ts";

export type FoldRule =
  | { readonly kind: "sum" | "min" | "max" | "count" | "mean" | "distinctCount" }
  | { readonly kind: "topK"; readonly size: number }
  | { readonly kind: "own"; readonly definition: FoldDefinition<unknown, unknown> };

/** Reduces a key's values of type `V` to one result, and combines by itself in the mappers. */
export interface Fold<V> {
  readonly rule: FoldRule;
  /** The field of a tuple or struct that it folds, if not the whole value. */
  readonly field?: string | number;
  /** For the type checker alone. */
  readonly accepts?: (value: V) => void;
}

export interface BuiltInFold<V> extends Fold<V> {
  /** Folds one field of a tuple or struct: `sum.of("bytes")`, `max.of(0)`. */
  of<const Name extends string | number>(field: Name): Fold<{ readonly [Key in Name]: V }>;
}

/** One fold, or several at once. Their results follow the key as columns. */
export type Folds<V> = Fold<V> | BuiltInFold<V> | readonly Fold<V>[] | { readonly [name: string]: Fold<V> };

function builtIn<V>(rule: FoldRule): BuiltInFold<V> {
  return { rule, of: (field) => ({ rule, field }) };
}

/** A sum of `t.int` that passes 2^53 is an error; `t.bigint` has no limit. */
export const sum: BuiltInFold<number | bigint> = builtIn({ kind: "sum" });
/** The first value in the order of its type. */
export const min: BuiltInFold<unknown> = builtIn({ kind: "min" });
/** The last value in the order of its type. */
export const max: BuiltInFold<unknown> = builtIn({ kind: "max" });
export const count: Fold<unknown> = { rule: { kind: "count" } };
export const mean: BuiltInFold<number> = builtIn({ kind: "mean" });
/** The exact number of different values, however many. A job can have one. */
export const distinctCount: BuiltInFold<unknown> = builtIn({ kind: "distinctCount" });

/** The `size` largest values in the order of their type, largest first. */
export function topK(size: number): BuiltInFold<unknown> {
  if (!Number.isInteger(size) || size < 1)
    throw new RangeError(`topK(${size}) needs a whole number of 1 or more.`);
  return builtIn({ kind: "topK", size });
}

export interface FoldDefinition<V, State, Started = State, Merged = State> {
  /** The type of what is carried from the mappers to the reducer. */
  readonly state: Type<State>;
  /** The state of one value alone. */
  start(value: V): Started;
  /** Must be associative. `earlier` holds values from earlier in the input, and may be changed and returned. */
  merge(earlier: NoInfer<State>, later: NoInfer<State>): Merged;
  /** What is written. The default is the state itself. */
  result?(state: NoInfer<State>): unknown;
}

/**
 * A fold of your own.
 *
 * @example
 * const spread = fold({
 *   state: t.tuple(t.int, t.int),
 *   start: (value: number) => [value, value],
 *   merge: (a, b) => [Math.min(a[0], b[0]), Math.max(a[1], b[1])],
 *   result: ([low, high]) => high - low,
 * });
 */
export function fold<V, State, const Started extends Frozen<State>, const Merged extends Frozen<State>>(
  definition: FoldDefinition<V, State, Started, Merged>,
): Fold<V> {
  return { rule: { kind: "own", definition } };
}

export function isFold(value: unknown): value is Fold<unknown> {
  return typeof (value as Partial<Fold<unknown>> | undefined)?.rule?.kind === "string";
}
