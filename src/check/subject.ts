// The job under check, whichever kind it is.
import { sumOf } from "../base/lists.ts";
import { MIB } from "../base/units.ts";
import type { Configuration } from "../config/configuration.ts";
import type { Split } from "../formats/split.ts";
import { minSplitBytes } from "../plan/splits.ts";
import type { ShuffleSpec } from "../shuffle/spec.ts";
import type { Location } from "../storage/storage.ts";
import type { Program, TaskContext } from "../task/program.ts";
import type { ShippedFile } from "../task/work-folder.ts";

/** How to take whole records from a file. */
export type Framing =
  /** The first `topBytes` are one piece. With `isQuoted`, a line end within quotes ends nothing. */
  | { readonly kind: "lines"; readonly end: RegExp; readonly topBytes: number; readonly isQuoted: boolean }
  /** Only the format can find records. `cut` gives where they start in the first bytes of the file. */
  | { readonly kind: "format"; cut(head: Buffer): Promise<number[]> }
  /** Any range of the stored file can be read as a split. */
  | { readonly kind: "ranges" };

export interface InputFile {
  /** The whole file, as one split. */
  readonly split: Split;
  /** The input that it belongs to, as the user named it. */
  readonly input: string;
  /** The most of it that one map task reads. */
  readonly splitBytes: number;
  /** Whether anything but the job's own settings decides where it is cut. */
  readonly isSplittable: boolean;
  /** Set if the job fixes how many records a map task gets. */
  readonly recordsPerSplit?: number;
  framing(): Promise<Framing>;
}

/** A record of the input or, in a binary file, a few. */
export interface Piece {
  readonly file: InputFile;
  readonly offset: number;
  readonly bytes: Buffer;
  readonly endsFile: boolean;
  readonly isText: boolean;
  /** Where it is from, if it was moved into another file. */
  readonly origin?: InputFile;
}

/** One map task's share of the pieces that stand in for a file. */
export interface Slice {
  readonly pieces: readonly Piece[];
  readonly from: number;
  readonly to: number;
}

export interface StartedTask {
  readonly program: Program;
  readonly context: TaskContext;
  /** Set for a task that was given a slice. */
  readonly split?: Split;
}

/** Text in which the user names files: a script, or a command line. */
export interface SourceText {
  readonly name: string;
  readonly text: string;
  /** Set if the code can find files beside itself, though it runs elsewhere. */
  readonly folder?: string;
}

export interface Subject {
  readonly kind: "streaming" | "typed";
  readonly files: readonly InputFile[];
  readonly reducers: number;
  /** The user asked for that number. */
  readonly choseReducers: boolean;
  /** Why no other count of reducers can be tried. */
  readonly reducersPinnedBy?: string;
  readonly hasCombiner: boolean;
  /** A built-in fold combines inside each mapper, ahead of a reducer of the user's own. */
  readonly foldsBeforeReducer: boolean;
  /** Why a result that follows the order of equal keys may be what the job means. */
  readonly orderExcuse?: string;
  /** The mapper fails, silently, on a split in which it finds nothing. */
  readonly mapperIsGrep: boolean;
  readonly shipped: readonly ShippedFile[];
  /** Those of `shipped` that only Howdah ships unasked. */
  readonly shippedUnasked: readonly string[];
  readonly sources: readonly SourceText[];
  readonly taskMemoryBytes?: number;
  shuffle(reducers: number): ShuffleSpec;
  start(context: TaskContext, reducers: number, slice?: Slice): Promise<StartedTask>;
  /** The records of an output file, if they are not simply its lines. `folder` is relative to the output. */
  readOutput?(file: Location, folder: string): Promise<string[] | undefined>;
}

export function bytesOf(pieces: readonly Piece[]): number {
  return sumOf(pieces, ({ bytes }) => bytes.length);
}

/** The smaller of the limits that the job sets on its map and reduce tasks. */
export function taskMemoryOf(conf: Configuration): number | undefined {
  const limits = ["map", "reduce"]
    .map((stage) => conf.integer(`mapreduce.${stage}.memory.mb`, -1, -Infinity))
    .filter((megabytes) => megabytes > 0);
  return limits.length > 0 ? Math.min(...limits) * MIB : undefined;
}

/** Whether a minimum split size keeps a file in one piece. */
export function isKeptWhole(fileBytes: number, conf: Configuration): boolean {
  const minimum = minSplitBytes(conf);
  return minimum > 1 && minimum >= fileBytes;
}
