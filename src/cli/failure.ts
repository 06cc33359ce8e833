import { type Failure, type FailureKind, toFailure } from "../base/errors.ts";
import { type AttemptName, attemptId } from "../task/attempt-name.ts";
import type { HeldLogs } from "./held-logs.ts";
import { colours, printLines, printable } from "./terminal.ts";

/** Hadoop Streaming's own, and the shell's for an interrupt. */
const EXIT_STATUS: Readonly<Record<FailureKind, number>> = {
  usage: 1,
  job: 1,
  submission: 5,
  interrupted: 130,
};

export function exitStatusOf({ kind }: Failure): number {
  return EXIT_STATUS[kind];
}

/** Shows the cause, the place, the user's own stderr and the next step. Never a stack trace of ours. */
export function printFailure(error: unknown): Failure {
  const failure = toFailure(error);
  printLines(describe(colours.red("Error:"), failure));
  return failure;
}

/** An attempt's first failure is shown whole, at once. One that repeats it takes a line. */
export function retryLines(
  logs: HeldLogs,
  { attempt, failure }: { attempt: AttemptName; failure: Failure },
): string[] {
  logs.drop(attemptId(attempt));
  const label = colours.yellow(`Retrying ${attempt.stage} task ${attempt.task}:`);
  const isRepeat = shown.size === shown.add(failure.message).size;
  return describe(
    label,
    isRepeat ? { kind: failure.kind, message: failure.message.split("\n")[0]! } : { ...failure, hints: [] },
  );
}

const shown = new Set<string>();

function describe(label: string, failure: Failure): string[] {
  const { message, place, record, trace = [], log = [], hints = [] } = failure;
  const [cause, ...details] = message.split(/\r?\n/).map(printable);
  return [
    `${colours.bold(label)} ${colours.bold(cause!)}`,
    ...details.map((line) => `  ${line}`),
    ...(place ? [`  Where: ${printable(place)}`] : []),
    ...(record === undefined ? [] : [`    ${colours.dim(">")} ${printable(record)}`]),
    ...trace.map((frame) => `    ${printable(frame)}`),
    ...(log.length > 0
      ? ["  Its stderr:", ...log.map((line) => `    ${colours.dim("|")} ${printable(line)}`)]
      : []),
    ...hints.map((hint) => `  ${colours.cyan(printable(hint))}`),
  ];
}
