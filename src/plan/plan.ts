import type { CounterList, CounterName } from "../base/counters.ts";
import type { Configuration } from "../config/configuration.ts";
import type { Split } from "../formats/split.ts";
import type { TypedSpec } from "../job/spec.ts";
import type { ShuffleSpec } from "../shuffle/spec.ts";
import type { FileInfo, Location, OutputRequest } from "../storage/storage.ts";
import type { Role, StreamingSpec } from "../streaming/spec.ts";
import type { ShippedFile } from "../task/work-folder.ts";
import type { ShippingRequest } from "./shipping.ts";

export interface Setting {
  readonly name: string;
  readonly value: string;
  readonly source?: string;
}

/** A Streaming job as its command line describes it. */
export interface StreamingRequest {
  readonly conf: Configuration;
  /** Each a comma-separated list of paths and globs. */
  readonly inputs: readonly string[];
  readonly output: string;
  readonly overwrite: boolean;
  readonly commands: Readonly<Partial<Record<Role, string>>>;
  readonly partitioner?: string;
  readonly shipping: ShippingRequest;
  /** Those of -libjars. */
  readonly jars?: readonly string[];
  readonly commandEnvironment: Readonly<Record<string, string>>;
}

export type ProgramSpec = StreamingSpec | TypedSpec;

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
  /** Every property that is set, expanded, with the file or option that set it. */
  readonly settings: readonly Setting[];
  /** A Streaming job as it was asked for, which is how a cluster is given it. */
  readonly request?: Omit<StreamingRequest, "conf">;
  /** Only Hadoop can run the request. The program and the stages are an outline, without the Java classes. */
  readonly needsJava?: true;
  /** The input files as they were when the splits were cut. A recorded plan lacks them. */
  readonly listed?: readonly FileInfo[];
  readonly shipped: readonly ShippedFile[];
  readonly map: MapStage;
  /** Absent for a job with no reducers. */
  readonly reduce?: ReduceStage;
  readonly output: OutputRequest;
  /** An earlier run's counters, and its folder, whose named outputs become part of this job's output. */
  readonly inherited?: { readonly counters: CounterList; readonly folder: Location };
  /** The job fails, with this message, once its tasks together take a counter past its limit. */
  readonly counterLimit?: {
    readonly counter: CounterName;
    readonly most: number;
    readonly message: string;
    readonly hint: string;
  };
  /** Where spills and task folders go, if the user chose. */
  readonly scratchRoot?: string;
}

/** Whether it only prepares another job: a total order's sample, or a broadcast join's table. */
export function isPreparing({ program }: Plan): boolean {
  return program.kind === "typed" && (program.phase.kind === "sample" || program.phase.kind === "table");
}

/** In the shape of YARN's ids, which clients parse. The first number tells processes apart. */
export function newJobId(): string {
  const cluster = `${Date.now()}${String(process.pid % 1000).padStart(3, "0")}`;
  return `job_${cluster}_${String(++jobsStarted).padStart(4, "0")}`;
}

let jobsStarted = 0;
