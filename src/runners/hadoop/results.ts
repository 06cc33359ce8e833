// A finished job's counters, and what its tasks had to say.
import { COUNTER, type CounterList } from "../../base/counters.ts";
import { jobError } from "../../base/errors.ts";
import { inParallel } from "../../base/parallel.ts";
import type { Plan } from "../../plan/plan.ts";
import { childOf } from "../../storage/location.ts";
import type { Location } from "../../storage/storage.ts";
import { loadStorage } from "../../storage/stores.ts";
import { readText } from "../../storage/whole-files.ts";
import { OUTCOMES, type Outcome } from "./node/wire.ts";
import { PARALLEL_TRANSFERS, visibleEntries } from "./transfer.ts";

/** Hadoop's groups that a local run lacks. They would pass for the user's own. */
const CLUSTER_GROUPS = ["File System Counters", "Shuffle Errors"];

/** Of the counters that Hadoop's client printed, those that a local run has. */
export function streamingCounters(printed: CounterList): CounterList {
  const engine = Object.values(COUNTER);
  return printed.filter(([group, name]) =>
    engine.some(([own]) => own === group)
      ? engine.some(([own, known]) => own === group && known === name) && !name.startsWith("Launched")
      : !CLUSTER_GROUPS.includes(group),
  );
}

/** Takes a typed job's outcomes out of its output, mappers' first, and makes sure that no task is missing. */
export async function takeOutcomes({ map, reduce }: Plan, output: Location): Promise<Outcome[]> {
  const folder = childOf(output, OUTCOMES);
  const outcomes: Outcome[] = [];
  await inParallel(await visibleEntries(folder), PARALLEL_TRANSFERS, async (file) => {
    for (const line of (await readText(file)).split("\n"))
      if (line) outcomes.push(JSON.parse(line) as Outcome);
  });
  const expected = Math.max(map.splits.length, 1) + (reduce?.shuffle.partitions ?? 0);
  if (outcomes.length !== expected) {
    throw jobError(
      `Hadoop reported success, but its output comes from ${outcomes.length} tasks of ${expected}.`,
      "Check that the job does not call process.exit, and that no site setting lets tasks fail.",
    );
  }
  await (await loadStorage(folder)).remove(folder, true);
  return outcomes.sort(({ attempt: a }, { attempt: b }) => a.stage.localeCompare(b.stage) || a.task - b.task);
}
