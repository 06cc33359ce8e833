import type { Split } from "../formats/split.ts";
import type { ShuffleSpec } from "../shuffle/spec.ts";
import type { OutputRequest } from "../storage/storage.ts";
import type { StreamingSpec } from "../streaming/spec.ts";
import type { ShippedFile } from "../task/work-folder.ts";

export type ProgramSpec = StreamingSpec;

export interface PlannedSplit extends Split {
  /** Hadoop numbers map tasks from the largest split down. */
  readonly task: number;
}

export interface MapStage {
  /** In input order. */
  readonly splits: readonly PlannedSplit[];
  /** No user code can tell where a split is cut, so a runner may cut it finer. */
  readonly divisible: boolean;
}

export interface ReduceStage {
  readonly shuffle: ShuffleSpec;
  /**
   * Set when the stage only writes its input out, adding this much to each key and value. A runner may
   * then write ranges of one part file side by side.
   */
  readonly copiesWithBytesPerRecord?: number;
}

/** Everything that a runner needs to run one job, as plain JSON. */
export interface Plan {
  readonly version: 1;
  readonly jobId: string;
  readonly name: string;
  readonly program: ProgramSpec;
  readonly shipped: readonly ShippedFile[];
  readonly map: MapStage;
  /** Absent for a job with no reducers. */
  readonly reduce?: ReduceStage;
  readonly output: OutputRequest;
  /** Where spills and task folders go, if the user chose. */
  readonly scratchRoot?: string;
}

/** In the shape of YARN's ids, which clients parse. The first number tells processes apart. */
export function newJobId(): string {
  const cluster = `${Date.now()}${String(process.pid % 1000).padStart(3, "0")}`;
  return `job_${cluster}_${String(++jobsStarted).padStart(4, "0")}`;
}

let jobsStarted = 0;
