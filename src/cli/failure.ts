import { type Failure, type FailureKind, toFailure } from "../base/errors.ts";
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
  const { message, place, log = [], hints = [] } = failure;
  const [cause, ...details] = message.split(/\r?\n/).map(printable);
  printLines([
    `${colours.bold(colours.red("Error:"))} ${colours.bold(cause!)}`,
    ...details.map((line) => `  ${line}`),
    ...(place ? [`  Where: ${printable(place)}`] : []),
    ...(log.length > 0
      ? ["  Its stderr:", ...log.map((line) => `    ${colours.dim("|")} ${printable(line)}`)]
      : []),
    ...hints.map((hint) => `  ${colours.cyan(printable(hint))}`),
  ]);
  return failure;
}
