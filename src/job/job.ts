import { planAggregate } from "./aggregate.ts";
import {
  SHARED_PROPERTIES,
  type Spec,
  checkProperties,
  keyLayout,
  optionalFunctionOf,
  sharedParts,
  sourceOf,
  typeOf,
} from "./check-spec.ts";
import type { CombineContext, MapContext, NamedFormats, ReduceContext } from "./context.ts";
import { type Definition, definitionOf, withDefinition } from "./definition.ts";
import { type Fold, type Folds, isFold } from "./fold.ts";
import type { Field, InputFormat, OutputFormat } from "./formats/format.ts";
import type { Type } from "./types/type.ts";

/** A job or a join that reads records of the types `Inputs`, by name, and whose output reads back as `Out`. */
export interface Job<Inputs, Out, K = unknown, V = unknown> {
  /** For the type checker alone. */
  readonly types?: { readonly inputs: Inputs; readonly out: Out; readonly key: K; readonly value: V };
}

/** A function may be `async`, and is then awaited before the next call. */
export type Done = unknown;

/** An input with no format gives lines. */
export type RecordOf<R> = unknown extends R ? string : R;

/** The compiler shows this as what `emit` wants. */
type Undeclared = "To emit, declare the job's key and value";

type Leading<Fields, Count, Taken extends unknown[] = []> = Taken["length"] extends Count
  ? Taken
  : Fields extends readonly [infer First, ...infer Rest]
    ? Leading<Rest, Count, [...Taken, First]>
    : Taken;

export interface SharedSpec<K, V, Row extends readonly unknown[], Out, Named> {
  /** Shown in progress and history. The default is the file's name. */
  readonly name?: string;
  /** The number of reducers and part files, unless `-r` gives another. The default is 1. */
  readonly reducers?: number;
  /** Sorts across the part files too, by cutting the keys at points found in a sample. */
  readonly totalOrder?: boolean;
  /** The default is tab-separated text. */
  readonly output?: OutputFormat<Row, Out>;
  /** Further outputs, each in a subfolder of its name. */
  readonly outputs?: Named;
  /** Runs before the first record of each split or partition. The job's file is evaluated afresh for each. */
  setup?(context: NoInfer<MapContext<K, V, Row, Named> | ReduceContext<Row, Named>>): Done;
  /** Runs after the last record of each split or partition, and may still emit or write. */
  cleanup?(context: NoInfer<MapContext<K, V, Row, Named> | ReduceContext<Row, Named>>): Done;
}

export interface JobSpec<
  R,
  Records,
  K,
  V,
  GroupBy,
  Row extends readonly unknown[],
  Out,
  Named,
> extends SharedSpec<K, V, Row, Out, Named> {
  /** The default is lines of UTF-8 text. */
  readonly input?: InputFormat<R>;
  /** Leave out `key` and `value` for a job whose `map` writes the output itself. */
  readonly key?: Type<K>;
  readonly value?: Type<V>;
  map?(record: NoInfer<R>, context: NoInfer<MapContext<K, V, Row, Named>>): Done;
  /** In place of `input` and `map`: several of each, given as `-i NAME=PATH`. */
  readonly inputs?: {
    readonly [Name in keyof Records]: {
      readonly input?: InputFormat<Records[Name]>;
      map(record: NoInfer<RecordOf<Records[Name]>>, context: NoInfer<MapContext<K, V, Row, Named>>): Done;
    };
  };
  /** How many leading fields of a tuple key partition and group. The rest only order the values. */
  readonly groupBy?: GroupBy;
  /** Chooses a reducer, from 0 up to `reducers`. */
  partition?(key: NoInfer<K>, value: NoInfer<V>, reducers: number): number;
  /** Shrinks a mapper's output before the shuffle. It runs any number of times, and must keep the key. */
  readonly combine?: NoInfer<
    ((key: K, values: Iterable<V>, context: CombineContext<K, V>) => Done) | Fold<V>
  >;
  /** Gets each key once, in order, with its values for one pass. Left out, the sorted records are written. */
  readonly reduce?: NoInfer<
    | ((
        key: GroupBy extends number ? Leading<K, GroupBy> : K,
        values: Iterable<V>,
        context: ReduceContext<Row, Named>,
      ) => Done)
    | Folds<V>
  >;
}

/**
 * Defines a job. Make it the default export of a file, and run that with `howdah run`.
 *
 * @example
 * export default job({
 *   key: t.string,
 *   value: t.int,
 *   map(line, { emit }) {
 *     for (const word of line.split(" ")) emit(word, 1);
 *   },
 *   reduce: sum,
 * });
 */
export function job<
  R = string,
  Records = unknown,
  K = Undeclared,
  V = Undeclared,
  const GroupBy extends number | undefined = undefined,
  Row extends readonly unknown[] = Field[],
  Out = string,
  Named extends NamedFormats = Record<never, never>,
>(
  spec: JobSpec<R, Records, K, V, GroupBy, Row, Out, Named>,
): Job<
  unknown extends Records ? { input: R } : { [Name in keyof Records]: RecordOf<Records[Name]> },
  Out,
  K,
  V
> {
  const own = ["input", "value", "map", "inputs", "groupBy", "partition", "combine", "reduce"];
  return withDefinition(define(checkProperties("A job", spec, [...own, ...SHARED_PROPERTIES])));
}

/** The format that reads a job's output, for the next step of a flow. */
export function outputOf<Out>(earlier: Job<unknown, Out>): InputFormat<Out> {
  const definition = definitionOf(earlier);
  if (!definition) throw new TypeError("outputOf() takes a job or a join.");
  return definition.output.reader as InputFormat<Out>;
}

function define(spec: Spec): Definition {
  const shuffles =
    spec.totalOrder === true ||
    ["key", "value", "reduce", "combine", "groupBy", "partition"].some((name) => spec[name] !== undefined);
  const key = shuffles ? keyLayout(typeOf(spec, "key"), spec.groupBy) : undefined;
  const value = shuffles ? typeOf(spec, "value") : undefined;
  if (spec.inputs && (spec.map ?? spec.input))
    throw new TypeError("A job with inputs has its input and map inside each of them.");
  if (spec.totalOrder && spec.partition)
    throw new TypeError("totalOrder chooses the partitions, so it cannot go with partition.");
  const sources = spec.inputs
    ? Object.entries(spec.inputs).map(([name, input]) =>
        sourceOf(name, checkProperties(`inputs.${name}`, input, ["input", "map"]), value),
      )
    : [sourceOf("input", spec, value)];
  const partition = optionalFunctionOf(spec, "partition");
  const reduction = value && defineReduction(spec, value);
  if (reduction?.aggregate?.distinct && key?.sortFields?.length)
    throw new TypeError(
      "distinctCount sorts a group by its values, so it cannot go with groupBy. Shorten the key.",
    );
  // A spread with new properties after it is many times slower, and this runs for each small file.
  return Object.assign(sharedParts(spec), { sources, key, partition }, reduction);
}

function defineReduction(
  spec: Spec,
  value: Type<unknown>,
): Pick<Definition, "aggregate" | "foldsWholeKeys" | "combine" | "reduce"> {
  const { combine, reduce } = spec;
  if (reduce !== undefined && typeof reduce !== "function") {
    if (combine !== undefined) throw new TypeError("A fold combines by itself, so leave out combine.");
    return { aggregate: planAggregate(reduce as Folds<unknown>, value) };
  }
  const reducer = optionalFunctionOf(spec, "reduce");
  if (!isFold(combine)) return { reduce: reducer, combine: optionalFunctionOf(spec, "combine") };
  if (!["sum", "min", "max"].includes(combine.rule.kind) || combine.field !== undefined) {
    throw new TypeError(
      "Of the folds, only sum, min and max give a value again, and so can be a combiner. Make the fold the reducer.",
    );
  }
  return { aggregate: planAggregate(combine, value), foldsWholeKeys: !reducer, reduce: reducer };
}
