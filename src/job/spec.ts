import type { RecordSplit } from "./formats/format.ts";
import type { Bundle } from "./load/evaluate.ts";

/** What a run of a typed job does. Some jobs take a preparing run before their own. */
export type Phase =
  | { readonly kind: "job" }
  /** Maps a sample and writes the keys seen, to cut a total order at. */
  | { readonly kind: "sample" }
  /** Sorts a broadcast join's small side into one file. */
  | { readonly kind: "table" }
  /** Maps the other side against that file, which is shipped under this name. */
  | { readonly kind: "probe"; readonly table: string };

/** Each task of a preparing run leaves a file of this name and its number. */
export const PREPARED_PREFIX = "_prepared-";

/** A typed job's user code, as plain data. */
export interface TypedSpec {
  readonly kind: "typed";
  readonly bundle: Bundle;
  /** The job's place among those that the bundle defines, or none for its default export. */
  readonly index?: number;
  readonly phase: Phase;
  readonly reducers: number;
  readonly args: readonly string[];
  readonly settings: Readonly<Record<string, string>>;
  readonly skipBad: number;
  readonly launchFolder: string;
}

export interface TypedSplit extends RecordSplit {
  /** The name of the job's input that it belongs to. */
  readonly input: string;
  /** The file as messages name it. */
  readonly shown: string;
  /** Its place among the job's splits, which user code knows as `task`. Packed files share a task, but not this. */
  readonly number?: number;
  /** In a sample, how many times its own size it stands for. */
  readonly weight?: number;
}
