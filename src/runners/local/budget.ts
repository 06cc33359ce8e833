import { sumOf } from "../../base/lists.ts";
import { MIB } from "../../base/units.ts";
import type { Plan } from "../../plan/plan.ts";
import { FOLD_MEMORY_BYTES } from "../../shuffle/fold-table.ts";
import { INDEX_BYTES_PER_RUN } from "../../shuffle/map-output.ts";
import { MERGE_MEMORY_BYTES } from "../../shuffle/merge-passes.ts";
import { REPEATS_MEMORY_BYTES } from "../../shuffle/repeats.ts";
import { sortMemoryBytes } from "../../shuffle/sort-buffer.ts";

/** Node itself, its heap, and the buffers of pipes and decoders that wait for the garbage collector. */
const PROCESS_BYTES = 80 * MIB;

/** The young generation that user code fills, and the table of a fold. */
const TYPED_BYTES = 32 * MIB + FOLD_MEMORY_BYTES;

export interface Budget {
  readonly workers: number;
  /** What the job takes with that many. It exceeds the limit only if one worker does. */
  readonly memoryBytes: number;
}

/** Memory decides how many tasks run at once, and never how a task works: that could show in the output. */
export function planBudget(plan: Plan, maxWorkers: number, limitBytes: number): Budget {
  const shuffle = plan.reduce?.shuffle;
  const repeatsBytes = shuffle?.collapsesRepeats ? REPEATS_MEMORY_BYTES : 0;
  const bufferBytes = shuffle
    ? Math.max(sortMemoryBytes(shuffle.sortBytes) + repeatsBytes, MERGE_MEMORY_BYTES)
    : 0;
  const workerBytes = PROCESS_BYTES + bufferBytes + (plan.program.kind === "typed" ? TYPED_BYTES : 0);
  const ownBytes = PROCESS_BYTES + indexBytes(plan);
  const workers = Math.max(1, Math.min(maxWorkers, Math.floor((limitBytes - ownBytes) / workerBytes)));
  return { workers, memoryBytes: ownBytes + workers * workerBytes };
}

/** The coordinator's index of the spills, if the maps give out about as much as they take in. */
function indexBytes({ map, reduce }: Plan): number {
  if (!reduce) return 0;
  const { sortBytes, partitions } = reduce.shuffle;
  const runsOf = (bytes: number): number => Math.min(bytes, Math.ceil(bytes / sortBytes) * partitions);
  return INDEX_BYTES_PER_RUN * sumOf(map.splits, ({ length }) => runsOf(length));
}
