import type { ByteSink, ByteSource } from "../base/bytes.ts";
import type { Counters } from "../base/counters.ts";
import type { Split } from "../formats/split.ts";
import type { HotKey } from "../shuffle/hot-keys.ts";
import type { Location } from "../storage/storage.ts";
import type { Kernel } from "../wasm/kernel.ts";
import type { RecordStream, Records } from "../wasm/records.ts";
import type { AttemptName } from "./attempt-name.ts";

/** What an attempt says while it runs. */
export type Report =
  /** `bytes` of its input are done. */
  | { readonly kind: "progress"; readonly bytes: number }
  /** It is alive, though it has nothing else to say. */
  | { readonly kind: "heartbeat" }
  | { readonly kind: "status"; readonly text: string }
  /** The largest groups that a reducer was given. */
  | { readonly kind: "hot-keys"; readonly keys: readonly HotKey[] }
  /** Lines that user code wrote to stderr. */
  | { readonly kind: "log"; readonly lines: readonly string[] }
  /** Something that the user should know, though the job goes on. */
  | { readonly kind: "warning"; readonly text: string };

/** Where user code is in its input. */
export interface Position {
  /** Grows with each record that it takes. */
  readonly records: number;
  readonly place: string;
}

/** What a runner lends to an attempt. */
export interface TaskEnvironment {
  readonly kernel: Kernel;
  /** The private folder that user code runs in, holding the shipped files. */
  readonly workFolder: string;
  /** Undoes what user code did to that folder, for the next of the files that share a task. */
  readonly resetWorkFolder?: () => void | Promise<void>;
  /** A private folder for the user's temporary files. */
  readonly tempFolder: string;
  /** The job's folder for the engine's own files, such as spills. */
  readonly scratchFolder: string;
  /** Aborted when the attempt must stop, if the runner cannot simply kill it. */
  readonly signal?: AbortSignal;
  /** Resolves once the report is on its way, so a flood of them slows the attempt down. */
  report(report: Report): Promise<void>;
  /** Names a process group, which the runner kills if the attempt is stopped before this is disposed of. */
  adopt(pid: number): Disposable;
  /** Leaves a way to ask where user code is. It may be called in the middle of any JavaScript. */
  readonly track?: (position: () => Position) => void;
}

export interface TaskContext extends TaskEnvironment {
  readonly attempt: AttemptName;
  readonly counters: Counters;
  /** Files put here are published with the job's output. The folder may not exist yet. */
  readonly outputFolder: Location;
  /** The same as a path, if the task may write there directly. */
  readonly localOutputFolder?: string;
  /** Reads exactly the split's range of its file. */
  openSplit(split: Split): ByteSource;
  /** Opens a file of the output by its relative name. */
  createFile(name: string): ByteSink;
  /** Opens this task's part file. */
  createPart(extension?: string): ByteSink;
  /** Counts input as read, and lets the process attend to other things. */
  advance(bytes: number): Promise<void>;
}

/** A partition's records, to be read once. Read with `for await`, it lets the process attend to other things. */
export type SortedInput = Iterable<Records> & AsyncIterable<Records>;

/** A job's user code, as the engine sees it. Each method counts the records that it reads. */
export interface Program {
  /** The records to shuffle. */
  map(split: Split, context: TaskContext): RecordStream;
  /** For a job with no reducers: maps the split straight to output files. */
  mapToOutput(split: Split, context: TaskContext): Promise<void>;
  /** Rewrites one partition of one spill. */
  readonly combine?: (sorted: Iterable<Records>, split: Split, context: TaskContext) => RecordStream;
  /** Writes the output files of one partition. `sorted` is absent if the partition is empty. */
  reduce(sorted: SortedInput | undefined, context: TaskContext): Promise<void>;
  /** `reduce` counts its groups itself, since they are not simply runs of equal keys. */
  readonly countsGroups?: boolean;
  /** Called last, if all went well. */
  finish?(): Promise<void>;
}
