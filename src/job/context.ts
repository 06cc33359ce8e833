import type { OutputFormat } from "./formats/format.ts";

/** What every function of a job is given. Its members need no `this`, so they can be destructured. */
export interface Context {
  /** Adds to a counter: 1 unless an amount is given. */
  readonly count: (group: string, name: string, amount?: number | bigint) => void;
  /** Sets the message that is shown beside the task's progress. */
  readonly status: (text: string) => void;
  /** Says that the task is alive, during long work that reads and writes nothing. */
  readonly heartbeat: () => void;
  /** The job's properties, such as those given with `-D name=value`. */
  readonly settings: Readonly<Record<string, string | undefined>>;
  /** The words after `--` on the command line. */
  readonly args: readonly string[];
  /** The path at which this task finds a file or folder that was shipped with `--file`. */
  readonly sideFile: (name: string) => string;
  /** The number of the task's split or partition. */
  readonly task: number;
}

export type NamedFormats = Readonly<Record<string, OutputFormat<never>>>;

type RowOf<Format> = Format extends OutputFormat<infer Row> ? Row : never;

export interface Output<Row extends readonly unknown[]> {
  /** Writes a row to the task's part file. */
  readonly write: (...row: Row) => void;
  /** Writes a row to the task's part file in a subfolder, such as `2025/07`. */
  readonly writeTo: (folder: string, ...row: Row) => void;
}

export interface OutputContext<Row extends readonly unknown[], Named> extends Context, Output<Row> {
  /** The job's named outputs. Each is a subfolder with a format of its own. */
  readonly outputs: { readonly [Name in keyof Named]: Output<RowOf<Named[Name]>> };
}

export interface Emitter<K, V> {
  /** Sends a key and a value to the shuffle. */
  readonly emit: (key: K, value: V) => void;
}

export interface MapContext<K, V, Row extends readonly unknown[], Named>
  extends OutputContext<Row, Named>, Emitter<K, V> {
  readonly stage: "map";
  /** The name of the input that the record is from, as in `-i NAME=PATH`. */
  readonly input: string;
  /** The path or URI of the record's file. */
  readonly file: string;
  /** The byte at which the record starts. */
  readonly offset: number;
}

export interface CombineContext<K, V> extends Context, Emitter<K, V> {}

export interface ReduceContext<Row extends readonly unknown[], Named> extends OutputContext<Row, Named> {
  readonly stage: "reduce";
}
