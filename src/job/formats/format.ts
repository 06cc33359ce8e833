import type { ByteSource } from "../../base/bytes.ts";
import type { Split } from "../../formats/split.ts";
import type { FileInfo } from "../../storage/storage.ts";
import type { Context } from "../context.ts";
import type { Type } from "../types/type.ts";

/** Exactly the bytes of some whole records, so that a task needs nothing else of the file. */
export interface RecordSplit extends Split {
  /** What the format learned while planning, such as a CSV file's header. Plain JSON. */
  readonly header?: unknown;
}

/** The text formats whose readers doubt what people save. `tsv` has escapes and no quotes. */
export type TextKind = "tsv" | "csv" | "json-lines";

export interface InputFile extends FileInfo {
  /** An earlier step of the flow wrote it so, and it therefore holds nothing but records. */
  readonly writtenAs?: TextKind;
}

/** Steps through a batch of records. Only `next` and `record` are used for every record. */
export interface Cursor<R> {
  /** Moves to the next record, or gives false. After it throws for a bad record, it can go on to the next. */
  next(): boolean;
  readonly record: R;
  /** Where the current record, good or bad, starts: in bytes of the decoded file. */
  offset(): number;
  /** Its first line, counting from 1 at the start of the split. Absent if the file has no lines. */
  line(): number | undefined;
  /** The record as it stands in the file. */
  text(): string;
}

export interface Chainable {
  /** Set by `chain`: the format that it was built on, and the user's functions. */
  readonly chained?: { readonly base: Chainable; readonly steps: readonly unknown[] };
}

/** A format, and each that lies beneath it. */
export function layersOf(format: Chainable): Chainable[] {
  return [format, ...(format.chained ? layersOf(format.chained.base) : [])];
}

/** How files become records of type `R`. */
export interface InputFormat<R> extends Chainable {
  /** Cuts a file between records, into splits of about `splitBytes`. Checks what it can, such as a header. */
  cut(file: InputFile, splitBytes: number): Promise<RecordSplit[]>;
  /** `source` has the split's bytes, decoded if the file's name has a codec's extension. */
  read(source: ByteSource, split: RecordSplit, context: Context): AsyncIterable<Cursor<R>>;
  /** For a chain: applies its steps to records that were read some other way. */
  refine?(records: Cursor<unknown>, context: Context): Cursor<R>;
}

/** A key and its value or its fold, which the engine writes when no function of the user's does. */
export interface Pair {
  readonly key: unknown;
  readonly value: unknown;
  /** Both, with a column for each field of a tuple or struct. */
  readonly columns: unknown[];
  /** That of `[key, value]`, if it holds a custom type. */
  readonly customType?: Type<unknown>;
}

/** Encodes one file. It is synchronous, since a reducer may write any amount without pausing. */
export interface RowWriter<Row extends readonly unknown[]> {
  /** Takes the arguments of the user's `write`. */
  write(row: Row): void;
  /** Checks a row and takes all that it needs of it now. `hold` is given what writes it, and may drop that. */
  stage(row: Row, hold: (put: () => void) => void): void;
  /** The row that stands for a pair. */
  rowOf(pair: Pair): readonly unknown[];
  end(): void;
}

/** How the arguments of `write` become files, which a later step of a flow reads as records of type `R`. */
export interface OutputFormat<Row extends readonly unknown[], R = unknown> extends Chainable {
  /** The extension of the codec that the engine compresses whole files with, and adds to their names. */
  readonly codec?: string;
  /** A table's, if it has declared them. */
  readonly declaredColumns?: Readonly<Record<string, Type<unknown>>>;
  /** Set by records(), whose files no Streaming format reads. */
  readonly isForTypedJobsOnly?: true;
  readonly textKind?: TextKind;
  /** Loads what `start` needs. Awaited before the first file is started. */
  prepare?(): Promise<void>;
  /** Starts a file. `append` buffers, and copies what it is given. */
  start(append: (data: string | Uint8Array) => void, context: Context): RowWriter<Row>;
  /** The format that reads those files. */
  readonly reader: InputFormat<R>;
}

/** A column of a text row. Arrays, Maps and objects are written as JSON, and a missing value as nothing. */
export type Field = string | number | bigint | boolean | Date | Uint8Array | object | null | undefined;
