// Turns what Hadoop says of a failure into the user's own error.
import type { Failure } from "../../base/errors.ts";
import { shellQuote } from "../../base/shell-quote.ts";
import type { Plan } from "../../plan/plan.ts";
import { nameOf } from "../../storage/location.ts";
import type { Location } from "../../storage/storage.ts";
import type { Stage } from "../../task/attempt-name.ts";
import { FAILURE_MARK } from "./node/wire.ts";
import { readText, visibleEntries } from "./transfer.ts";

const SHOWN_LINES = 20;
/** What the task's JVM writes to the same stderr. */
const JVM_NOISE = /^(log4j:|SLF4J|WARNING: |\[\d+\.\d+s\]\[warning\])/;
const CLIENT_NOISE = /^(packageJobJar: |Streaming Command Failed!|Usage: |Try -help )|Job not successful!$/;
const KNOWN_CAUSES: readonly (readonly [RegExp, string])[] = [
  [
    /beyond (the '\w+'|physical|virtual) memory limit|heap (space|out of memory)/i,
    "Give tasks more memory, as in --memory 4g.",
  ],
  [
    /Timed out after \d+ secs/,
    "Have the task report its status more often, or raise mapreduce.task.timeout.",
  ],
  [/: not found$/m, "The nodes lack that program. Install it there, or ship it with -files or -archives."],
  [/unknown queue|to queue .* (denied|STOPPED)/i, "Choose another queue with --queue NAME."],
];

/** The end of the stderr of the last attempt whose id starts so, as java/howdah/LogKeepingCommitter.java saved it. */
export async function keptLog(folder: Location, idStart: string): Promise<string[]> {
  try {
    const logs = (await visibleEntries(folder)).filter(({ location }) =>
      nameOf(location).startsWith(idStart),
    );
    const last = logs.toSorted((a, b) => (a.modifiedMs ?? 0) - (b.modifiedMs ?? 0)).at(-1);
    return last ? (await readText(last)).split("\n").filter(Boolean) : [];
  } catch {
    // The failure is still told, in Hadoop's words.
    return [];
  }
}

export interface FailedTask {
  /** Unknown under Hadoop's local runner. */
  readonly stage?: Stage;
  readonly place?: string;
  readonly stderr: readonly string[];
  readonly diagnostics: readonly string[];
}

export function taskFailure(plan: Plan, { stage, place, stderr, diagnostics }: FailedTask): Failure {
  const lines = stderr.filter((line) => !JVM_NOISE.test(line) && !CLIENT_NOISE.test(line));
  const marked = lines.findLast((line) => line.startsWith(FAILURE_MARK) && line.endsWith("}"));
  const log = lines.filter((line) => !line.startsWith(FAILURE_MARK)).slice(-SHOWN_LINES);
  if (marked && plan.program.kind === "typed")
    return { place, log, ...(JSON.parse(marked.slice(FAILURE_MARK.length)) as Failure), kind: "job" };

  const all = [...diagnostics, ...lines].join("\n");
  const status = /subprocess failed with code (\d+)/.exec(all)?.[1];
  const role = stage === "map" ? "mapper" : "reducer";
  const command = stage && plan.request?.commands[role];
  const culprit = command ? `The ${role} ${shellQuote(command)}` : "A task's process";
  const message = status
    ? `${culprit} exited with status ${status}.`
    : ["A task failed on the cluster.", ...diagnostics.slice(0, 3)].join("\n");
  return { kind: "job", message, place, log, hints: hintsFor(all) };
}

/** For a job that the cluster did not take, or that ended through no fault of a task. */
export function clientFailure(kind: Failure["kind"], cause: string, remarks: readonly string[]): Failure {
  const log = remarks.filter((line) => !CLIENT_NOISE.test(line)).slice(-SHOWN_LINES);
  return { kind, message: [cause, ...log].join("\n"), hints: hintsFor([cause, ...log].join("\n")) };
}

function hintsFor(text: string): string[] {
  return KNOWN_CAUSES.flatMap(([pattern, hint]) => (pattern.test(text) ? [hint] : []));
}
