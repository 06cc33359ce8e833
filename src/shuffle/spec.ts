import type { KeyFields } from "./key-fields.ts";
import type { Partitioner } from "./partitioner.ts";

/** How map output is routed and ordered. Everything here may show in a job's result. */
export interface ShuffleSpec {
  readonly partitions: number;
  readonly partitioner: Partitioner;
  /** Absent for plain byte order. */
  readonly order?: KeyFields;
  /** How much map output is sorted, and combined, at a time. Each record counts 16 bytes extra. */
  readonly sortBytes: number;
  /** Whether identical records may travel as one, if there is no combiner. */
  readonly collapsesRepeats?: boolean;
  /** The most runs that one pass merges. */
  readonly mergeFactor: number;
}

/** The kernel keeps a run's number in ten bits. */
export const MAX_MERGE_FACTOR = 1024;
