import { COUNTER, Counters } from "../base/counters.ts";
import type { JobEvent } from "./events.ts";
import type { Plan } from "./plan.ts";

/** Passes a job's events on, and adds to its last what is worth knowing about how the run went. */
export function withDiagnosis(_plan: Plan, onEvent: (event: JobEvent) => void): (event: JobEvent) => void {
  return (event) => {
    if (event.kind !== "job-succeeded") return onEvent(event);
    const isEmpty = Counters.from(event.counters).get(COUNTER.mapInputRecords) === 0n;
    onEvent({ ...event, diagnosis: isEmpty ? ["The input has no records."] : [] });
  };
}
