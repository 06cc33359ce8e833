// What a job's counters start from and may not pass, on any runner.
import { COUNTER, Counters } from "../base/counters.ts";
import { jobError } from "../base/errors.ts";
import type { Plan } from "./plan.ts";

const MAP_ONLY = [
  COUNTER.launchedMaps,
  COUNTER.mapInputRecords,
  COUNTER.mapOutputRecords,
  COUNTER.bytesRead,
  COUNTER.bytesWritten,
];

/** Hadoop lists a stage's counters even when they stay at zero. Retries do not count as tasks. */
export function startingCounters({ map, reduce, inherited }: Plan): Counters {
  const counters = new Counters();
  for (const name of reduce ? Object.values(COUNTER) : MAP_ONLY) counters.add(name, 0);
  counters.add(COUNTER.launchedMaps, map.splits.length);
  if (reduce) counters.add(COUNTER.launchedReduces, reduce.shuffle.partitions);
  counters.addAll(inherited?.counters ?? []);
  return counters;
}

export function checkLimit({ counterLimit }: Plan, counters: Counters): void {
  if (counterLimit && counters.get(counterLimit.counter) > counterLimit.most)
    throw jobError(counterLimit.message, counterLimit.hint);
}
