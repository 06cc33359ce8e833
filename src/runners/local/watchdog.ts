// One timer for all running attempts: it ages them, measures their memory and stops a runaway.
import type { Failure } from "../../base/errors.ts";
import { sumOf } from "../../base/lists.ts";
import { ProcessTable } from "../../base/process-tree.ts";
import { MIB } from "../../base/units.ts";
import type { AttemptName } from "../../task/attempt-name.ts";
import { ranAway } from "./kill-reasons.ts";
import { memoryCeilingBytes, spareMemoryBytes } from "./machine.ts";
import type { StagePolicy } from "./policy.ts";
import { TreeMemory } from "./tree-memory.ts";

/** Elsewhere than on Linux, each look costs a run of `ps`. */
const LOOK_EVERY_MS = process.platform === "linux" ? 100 : 400;
/** A longer gap means that this process was suspended, and may not have read what its tasks said. */
const LONGEST_GAP_MS = 1000;
/** Below this a task is not what the machine is short of memory for. */
const RUNAWAY_BYTES = 256 * MIB;
const RUNAWAY_SHARE = 1 / 8;
/** Kept free, as a share of all memory, beside what the tasks would take before two more looks. */
const RESERVE_SHARE = 1 / 20;

export interface Watched {
  readonly name: AttemptName;
  readonly policy: StagePolicy;
  /** The leaders of the process trees that run user code, and the worker if it runs none. */
  readonly processes: { readonly user: readonly number[]; readonly engine: readonly number[] };
  readonly isCondemned: boolean;
  passTime(elapsedMs: number): void;
  noteMemory(userBytes: number, engineBytes: number): void;
  condemn(verdict: Failure): void;
}

const watched = new Map<Watched, TreeMemory>();
const seen = new WeakSet<Watched>();
const table = new ProcessTable();
let timer: NodeJS.Timeout | undefined;
let lookedMs = 0;

export function watch(attempt: Watched): Disposable {
  watched.set(attempt, new TreeMemory());
  if (!timer) [timer, lookedMs] = [setInterval(look, LOOK_EVERY_MS).unref(), Date.now()];
  return {
    [Symbol.dispose]() {
      watched.delete(attempt);
      if (watched.size > 0) return;
      clearInterval(timer);
      timer = undefined;
    },
  };
}

function look(): void {
  const elapsedMs = Math.min(Math.max(Date.now() - lookedMs, 0), LONGEST_GAP_MS);
  lookedMs = Date.now();
  table.refresh();
  for (const [{ processes, policy }, memory] of watched) {
    memory.sample(table, processes.user);
    if (policy.memoryBytes && memory.bytes > policy.memoryBytes) memory.refine(table);
  }
  if (findRunaway()) for (const memory of watched.values()) memory.refine(table);
  for (const [attempt, { bytes }] of watched) {
    attempt.noteMemory(bytes, table.residentBytes(attempt.processes.engine));
    // An attempt that began since the last look has not been silent for all of that time.
    attempt.passTime(seen.has(attempt) ? elapsedMs : 0);
    seen.add(attempt);
  }
  const runaway = findRunaway();
  runaway?.attempt.condemn(runaway.verdict);
}

function findRunaway(): { attempt: Watched; verdict: Failure } | undefined {
  // Memory is about to come back.
  if ([...watched.keys()].some(({ isCondemned }) => isCondemned)) return undefined;
  const [largest, { bytes }] = [...watched].reduce((a, b) => (b[1].bytes > a[1].bytes ? b : a));
  const heldBytes = sumOf([...watched.values()], (each) => each.bytes);
  const growthBytes = sumOf([...watched.values()], (each) => each.growthBytes);
  const { totalMemoryBytes } = largest.policy;
  const isOverTotal = heldBytes > (totalMemoryBytes ?? Infinity);
  const ceiling = memoryCeilingBytes();
  const isRunningOut =
    bytes > Math.min(RUNAWAY_BYTES, ceiling * RUNAWAY_SHARE) &&
    spareMemoryBytes(heldBytes) < ceiling * RESERVE_SHARE + 2 * growthBytes;
  if (!isOverTotal && !isRunningOut) return undefined;
  const isAlone = bytes > 0.9 * heldBytes;
  const verdict = ranAway(largest.name.stage, bytes, isAlone, isOverTotal ? totalMemoryBytes : undefined);
  return { attempt: largest, verdict };
}
