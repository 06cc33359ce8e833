import type { Context } from "./context.ts";
import type { AnyOutput } from "./definition.ts";
import type { Cursor, Field, InputFormat, OutputFormat } from "./formats/format.ts";
import { tsv } from "./formats/index.ts";
import { show } from "./types/type.ts";

/** Steps that records pass on their way from a file to `map`. It is an input format itself. */
export interface InputChain<R> extends InputFormat<R> {
  map<Next>(step: (record: R, context: Context) => Next): InputChain<Next>;
  filter<Kept extends R>(step: (record: R, context: Context) => record is Kept): InputChain<Kept>;
  filter(step: (record: R, context: Context) => boolean): InputChain<R>;
  flatMap<Next>(step: (record: R, context: Context) => Iterable<Next>): InputChain<Next>;
}

/** Steps that what a reducer writes, of type `Written`, passes on its way to a file. */
export interface OutputChain<Written, R> {
  map<Next>(step: (record: R, context: Context) => Next): OutputChain<Written, Next>;
  filter<Kept extends R>(step: (record: R, context: Context) => record is Kept): OutputChain<Written, Kept>;
  filter(step: (record: R, context: Context) => boolean): OutputChain<Written, R>;
  flatMap<Next>(step: (record: R, context: Context) => Iterable<Next>): OutputChain<Written, Next>;
  /** Ends the chain. Each record is written whole, as by `write(record)`. */
  into<Out>(format: OutputFormat<[R], Out>): OutputFormat<[Written], Out>;
  /** Ends the chain. Each record is an array of a row's fields. The default is tab-separated text. */
  intoRows<Out = string>(
    this: OutputChain<Written, readonly Field[]>,
    format?: OutputFormat<R & readonly unknown[], Out>,
  ): OutputFormat<[Written], Out>;
}

interface Step {
  readonly kind: "map" | "filter" | "flatMap";
  readonly apply: (record: unknown, context: Context) => unknown;
}

/**
 * Map steps that are fused into a job's tasks: before `map` if given an input format, after `reduce` if not.
 *
 * @example
 * job({
 *   input: chain(lines()).flatMap((line) => line.split(" ")).filter((word) => word !== ""),
 *   key: t.string,
 *   value: t.int,
 *   map: (word, { emit }) => emit(word, 1),
 *   reduce: sum,
 *   output: chain<[string, number]>().filter(([, total]) => total > 1).intoRows(),
 * });
 */
export function chain<R>(input: InputFormat<R>): InputChain<R>;
export function chain<Written>(): OutputChain<Written, Written>;
export function chain(input?: InputFormat<unknown>): unknown {
  const build = (steps: readonly Step[]): unknown => ({
    map: (apply: Step["apply"]) => build([...steps, { kind: "map", apply }]),
    filter: (apply: Step["apply"]) => build([...steps, { kind: "filter", apply }]),
    flatMap: (apply: Step["apply"]) => build([...steps, { kind: "flatMap", apply }]),
    ...(input
      ? chainedInput(input, steps)
      : {
          into: (format: AnyOutput) => chainedOutput(format, steps, (record) => [record]),
          intoRows: (format = tsv() as AnyOutput) => chainedOutput(format, steps, asRow),
        }),
  });
  return build([]);
}

function asRow(record: unknown): unknown[] {
  if (Array.isArray(record)) return record;
  throw new TypeError(
    `intoRows() takes arrays of fields, but got ${show(record)}. To write a record whole, end the chain with into(format).`,
  );
}

/** Pulls records through the steps one at a time, so that a `flatMap` of any size takes no memory. */
class Pipeline {
  record: unknown;
  private readonly steps: readonly Step[];
  private readonly context: Context;
  /** The unfinished `flatMap`s, innermost last, each with the step that its items go to. */
  private readonly open: { readonly items: Iterator<unknown>; readonly step: number }[] = [];

  constructor(steps: readonly Step[], context: Context) {
    this.steps = steps;
    this.context = context;
  }

  /** Feeds a record, and says whether one came out. */
  push(record: unknown): boolean {
    return this.run(record, 0) || this.pull();
  }

  /** Says whether another came out. */
  pull(): boolean {
    for (let last = this.open.at(-1); last; last = this.open.at(-1)) {
      const item = last.items.next();
      if (item.done) this.open.pop();
      else if (this.run(item.value, last.step)) return true;
    }
    return false;
  }

  /** Drops what is left of a record that threw. */
  clear(): void {
    if (this.open.length > 0) this.open.length = 0;
  }

  private run(first: unknown, from: number): boolean {
    let record = first;
    for (let at = from; at < this.steps.length; at++) {
      const { kind, apply } = this.steps[at]!;
      const result = apply(record, this.context);
      if (result instanceof Promise)
        throw new TypeError("A step of a chain cannot be async. Await in map or reduce.");
      if (kind === "flatMap") {
        // An array's flatMap keeps a string whole, but iterating over it would give its characters.
        if (typeof result === "string" || !(Symbol.iterator in Object(result)))
          throw new TypeError(
            `A chain's flatMap returned ${show(result)}. Return an array: [record] for one, or [] for none.`,
          );
        this.open.push({ items: (result as Iterable<unknown>)[Symbol.iterator](), step: at + 1 });
        return false;
      }
      if (kind === "filter" && !result) return false;
      if (kind === "map") record = result;
    }
    this.record = record;
    return true;
  }
}

function chainedInput(input: InputFormat<unknown>, steps: readonly Step[]): InputFormat<unknown> {
  return {
    chained: { base: input, steps: steps.map(({ apply }) => apply) },
    cut: (file, splitBytes) => input.cut(file, splitBytes),
    async *read(source, split, context) {
      for await (const records of input.read(source, split, context)) yield through(records, steps, context);
    },
    refine: (records, context) => through(input.refine?.(records, context) ?? records, steps, context),
  };
}

function through(records: Cursor<unknown>, steps: readonly Step[], context: Context): Cursor<unknown> {
  const pipeline = new Pipeline(steps, context);
  const cursor = {
    record: undefined as unknown,
    next(): boolean {
      for (let found = pipeline.pull(); !found; found = pipeline.push(records.record)) {
        if (!records.next()) return false;
      }
      cursor.record = pipeline.record;
      return true;
    },
    offset: () => records.offset(),
    line: () => records.line(),
    text: () => records.text(),
  };
  return cursor;
}

function chainedOutput(
  format: AnyOutput,
  steps: readonly Step[],
  toRow: (record: unknown) => readonly unknown[],
): AnyOutput {
  return {
    ...format,
    chained: { base: format, steps: steps.map(({ apply }) => apply) },
    declaredColumns: undefined,
    start(append, context) {
      const writer = format.start(append, context);
      const pipeline = new Pipeline(steps, context);
      const pass = (record: unknown, take: (row: readonly unknown[]) => unknown): void => {
        pipeline.clear();
        for (let more = pipeline.push(record); more; more = pipeline.pull()) take(toRow(pipeline.record));
      };
      const write = (row: readonly unknown[]): void => writer.write(row);
      return {
        write: (row) => pass(onlyValue(row), write),
        stage: (row, hold) => pass(onlyValue(row), (each) => writer.stage(each, hold)),
        rowOf: ({ key, value }) => [[key, value]],
        end: () => writer.end(),
      };
    },
  };
}

function onlyValue(row: readonly unknown[]): unknown {
  if (row.length === 1) return row[0];
  throw new TypeError(
    `An output chain takes one value, but write got ${row.length}. Write them as an array: write([a, b]).`,
  );
}
