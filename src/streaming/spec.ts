import type { RecordTypes, WritableName } from "../formats/record-types.ts";
import type { SequenceFormat } from "../formats/sequence-file/header.ts";
import type { KeyRule } from "../formats/text-records.ts";
import type { XmlMarks } from "../formats/xml-records.ts";

export type Role = "mapper" | "combiner" | "reducer";

export const FRAMINGS = ["text", "keyonlytext", "rawbytes", "typedbytes", "bistreaming"] as const;
export type Framing = (typeof FRAMINGS)[number];

export const BYTE_ORDER = "stream.bistreaming.byte.order";

/** How records cross a script's pipes. */
export interface Wire {
  readonly input: Framing;
  readonly inputTypes: RecordTypes;
  readonly output: Framing;
  /** Of the lengths in `bistreaming`. */
  readonly byteOrder: "big" | "little";
}

export interface Script {
  readonly kind: "script";
  readonly role: Role;
  /** As the user wrote it. */
  readonly command: string;
  /** The program, found, and its arguments. */
  readonly argv: readonly [string, ...string[]];
  /** The system's `cat`, given text that it cannot change: no process is needed. */
  readonly copiesInput: boolean;
  /** Goes between key and value on its stdin. Absent if it gets values alone. */
  readonly inputSeparator?: string;
  readonly outputRule: KeyRule;
  /** Absent if it reads and prints plain text. */
  readonly wire?: Wire;
}

/** Fields by number, from 0, and then all from `restFrom`. */
export interface FieldList {
  readonly fields: readonly number[];
  readonly restFrom?: number;
}

export interface FieldSelection {
  readonly kind: "field-selection";
  readonly inputTypes: RecordTypes;
  /** What joins the input's key to its value before they are cut. Absent if the key is left out. */
  readonly keyJoint?: string;
  /** A regular expression. */
  readonly cutAt: string;
  readonly separator: string;
  readonly key: FieldList;
  readonly value: FieldList;
}

/** One of Hadoop's own mappers and reducers. */
export type StockClass =
  | { readonly kind: "inverse" | "token-count" | "long-sum" }
  | { readonly kind: "regex"; readonly pattern: string; readonly group: number }
  | { readonly kind: "aggregate"; readonly isCombiner: boolean; readonly uniqueLimit: number }
  | FieldSelection;

/** A mapper, a combiner or a reducer. Where one is absent, records pass unchanged. */
export type Step = Script | StockClass;

export type InputFormat =
  /** `delimiter` replaces line ends. */
  | { readonly kind: "lines"; readonly delimiter?: string }
  | { readonly kind: "key-value"; readonly separator: string }
  | { readonly kind: "fixed-length"; readonly recordBytes: number }
  | ({ readonly kind: "xml" } & XmlMarks)
  /** With no `stored` types, keys and values are the stored bytes. */
  | { readonly kind: "sequence"; readonly stored?: RecordTypes; readonly asText: boolean };

/** One way to read and map files. */
export interface MapSource {
  readonly format: InputFormat;
  readonly mapper?: Step;
}

/** What is put before each key, where the kernel alone cannot partition or order it as Hadoop does. */
export interface KeyPrefix {
  readonly type: WritableName;
  /** `range` is the first and last byte that BinaryPartitioner hashes. */
  readonly partition?: { readonly of: number; readonly range?: readonly [left: number, right: number] };
  readonly descending: boolean;
}

export type FileFormat =
  | { readonly kind: "text" | "none" }
  /** `storesBytes`: the records hold the very bytes to store. */
  | {
      readonly kind: "sequence";
      readonly format: SequenceFormat;
      readonly storesBytes: boolean;
      readonly blockBytes: number;
    };

export interface OutputFormat {
  readonly file: FileFormat;
  readonly types: RecordTypes;
  /** A task with no records writes no file. */
  readonly isLazy: boolean;
  /** Each key names the folder of its records. */
  readonly byKey?: { readonly keepsKey: boolean };
}

/** As much of the shuffle as it takes to judge a mapper's keys. */
interface ShuffleOutline {
  readonly reducers: number;
  readonly types: RecordTypes;
  readonly partitionsByWholeKey: boolean;
  readonly ordersByBytes: boolean;
}

/** A Streaming job's user code and formats, as plain data. */
export interface StreamingSpec {
  readonly kind: "streaming";
  /** A split names its own by number. */
  readonly sources: readonly MapSource[];
  /** Absent for a job with no reducers. */
  readonly shuffle?: ShuffleOutline;
  readonly keyPrefix?: KeyPrefix;
  readonly combiner?: Step;
  readonly reducer?: Step;
  /** Absent if each task writes one file of plain text. */
  readonly outputFormat?: OutputFormat;
  readonly outputSeparator: string;
  /** The extension of the codec for text output. */
  readonly outputCodec?: string;
  readonly failsOnNonZeroExit: boolean;
  readonly reporterPrefix: string;
  /** The job's properties as variables, then `-cmdenv`, which also outranks a task's own. */
  readonly properties: Readonly<Record<string, string>>;
  readonly commandEnvironment: Readonly<Record<string, string>>;
  /** Where the job was started, for telling the user about files that were not shipped. */
  readonly launchFolder: string;
}

/** A bare `cat` whose lines are cut and joined again at one separator leaves the output as no reducer would. */
export function hasIdleReducer({ reducer, outputSeparator, outputFormat }: StreamingSpec): boolean {
  return (
    reducer?.kind === "script" &&
    reducer.copiesInput &&
    !outputFormat &&
    reducer.outputRule.keyFields === 1 &&
    reducer.outputRule.separator === reducer.inputSeparator &&
    reducer.inputSeparator === outputSeparator
  );
}
