import type { Failure } from "../../base/errors.ts";
import { formatDuration, formatMib } from "../../base/units.ts";
import type { Stage } from "../../task/attempt-name.ts";
import { TIMEOUT, TOTAL_MEMORY, memorySetting } from "./policy.ts";

const HOLD_LESS = "Look for code that holds all of its input, or all values of one key.";

export function timedOut(stage: Stage, timeoutMs: number): Failure {
  return {
    kind: "job",
    message: `The ${stage} task timed out and was killed: no input, output, status or heartbeat for ${formatDuration(timeoutMs)}.`,
    hints: [
      "If it is only slow, have it report: a reporter:status: line on a script's stderr, or heartbeat() in a typed job.",
      `Or allow more time: -D ${TIMEOUT}=MILLISECONDS (0 for no limit)`,
    ],
  };
}

export function overLimit(stage: Stage, limitBytes: number, peakBytes: number): Failure {
  return {
    kind: "job",
    message: `The ${stage} task was killed (status 137): its memory reached ${formatMib(peakBytes)}, and the limit is ${formatMib(limitBytes)}.`,
    hints: [HOLD_LESS, `Or raise the limit: -D ${memorySetting(stage)}=N`],
  };
}

/** `isAlone` says that other tasks held too little for running fewer of them to help. */
export function ranAway(stage: Stage, bytes: number, isAlone: boolean, totalBytes?: number): Failure {
  const cause = totalBytes
    ? `all tasks together may have ${formatMib(totalBytes)} (${TOTAL_MEMORY})`
    : "the machine or container was about to run out";
  return {
    kind: "job",
    message: `The ${stage} task was killed (status 137): its memory reached ${formatMib(bytes)}, and ${cause}.`,
    hints: [HOLD_LESS],
    retry: isAlone ? "never" : "with-fewer-tasks",
    isExternal: true,
  };
}
