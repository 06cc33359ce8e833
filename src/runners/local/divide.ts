// Turns a stage into the tasks that workers run, cutting finer than Hadoop where no user code can tell.
import { sumOf } from "../../base/lists.ts";
import { MIB } from "../../base/units.ts";
import { codecOf } from "../../codecs/codec.ts";
import type { Split } from "../../formats/split.ts";
import type { MapStage, ReduceStage } from "../../plan/plan.ts";
import type { ShuffleIndex } from "../../shuffle/map-output.ts";
import type { Location } from "../../storage/storage.ts";
import type { TaskInput } from "../../task/run-task.ts";

const SMALLEST_PIECE_BYTES = 4 * MIB;
const RANGES_PER_WORKER = 2;

export interface StageTask {
  /** The number of its split or partition. */
  readonly task: number;
  readonly piece?: number;
  readonly bytes: number;
  readonly split?: Split;
  /** It writes into a file that other tasks write too, so two attempts of it must never overlap. */
  readonly sharesFile?: boolean;
  /** Made on demand, since the runs of every partition together are large. */
  input(): TaskInput;
}

/** In input order. Pieces shrink towards the end, so that the workers finish together. */
export function mapTasks({ splits, divisible }: MapStage, workers: number): StageTask[] {
  let remaining = sumOf(splits, (split) => split.length);
  return splits.flatMap(({ task, ...whole }) => {
    const pieces: StageTask[] = [];
    const canDivide = divisible && workers > 1 && !codecOf(whole.file);
    let done = 0;
    do {
      const wanted = canDivide
        ? Math.max(SMALLEST_PIECE_BYTES, Math.ceil(remaining / (2 * workers)))
        : Infinity;
      const length = whole.length - done < wanted + SMALLEST_PIECE_BYTES ? whole.length - done : wanted;
      const split = { ...whole, start: whole.start + done, length };
      const piece = length < whole.length ? pieces.length : undefined;
      pieces.push({ task, piece, bytes: length, split, input: () => ({ stage: "map", split }) });
      done += length;
      remaining -= length;
    } while (done < whole.length);
    return pieces;
  });
}

export function reduceTasks(
  stage: ReduceStage,
  index: ShuffleIndex,
  workers: number,
  folder?: Location,
): StageTask[] {
  const bytesPerRecord = stage.copiesWithBytesPerRecord;
  const totalBytes = sumOf(index.partitionBytes, (bytes) => bytes);
  const rangeBytes = Math.max(SMALLEST_PIECE_BYTES, totalBytes / (RANGES_PER_WORKER * workers));
  return index.partitionBytes.flatMap((bytes, task): StageTask[] => {
    const of = Math.round(bytes / rangeBytes);
    if (bytesPerRecord === undefined || folder === undefined || workers === 1 || of < 2) {
      return [{ task, bytes, input: () => ({ stage: "reduce", runs: index.runsOf(task) }) }];
    }
    return Array.from({ length: of }, (_, piece) => ({
      task,
      piece,
      bytes: bytes / of,
      sharesFile: true,
      input: () => ({
        stage: "reduce",
        runs: index.runsOf(task),
        range: { index: piece, of, folder, bytesPerRecord },
      }),
    }));
  });
}
