// Turns what Hadoop says of a failure into the user's own error.
import type { Failure } from "../../base/errors.ts";
import { shellQuote } from "../../base/shell-quote.ts";
import type { Plan } from "../../plan/plan.ts";
import { childOf, nameOf } from "../../storage/location.ts";
import type { Location } from "../../storage/storage.ts";
import { storageOf } from "../../storage/stores.ts";
import { readText } from "../../storage/whole-files.ts";
import type { Role } from "../../streaming/spec.ts";
import { FAILURE_MARK } from "./node/wire.ts";
import { visibleEntries } from "./transfer.ts";

/** Starts the stderr line that gives the role and the exit status of a script that failed. */
export const EXIT_MARK = "howdah-exit:";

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
  [/class not found|ClassNotFoundException/, "Check the class's name, and that -libjars names its jar."],
  [/unknown queue|to queue .* (denied|STOPPED)/i, "Choose another queue with --queue NAME."],
];

/**
 * The end of an attempt's stderr, as java/howdah/LogKeepingCommitter.java saved it. Without it, the failure
 * is still told, in Hadoop's words.
 */
export async function keptLog(folder: Location, attemptId: string): Promise<string[]> {
  const file = await storageOf(folder)
    .stat(childOf(folder, attemptId))
    .catch(() => undefined);
  return file ? (await readText(file).catch(() => "")).split("\n").filter(Boolean) : [];
}

/** The numbers of a task's attempts that left a log. `idStart` is their id without the number. */
export async function keptAttempts(folder: Location, idStart: string): Promise<number[]> {
  const names = (await visibleEntries(folder).catch(() => [])).map(({ location }) => nameOf(location));
  return names.filter((name) => name.startsWith(idStart)).map((name) => Number(name.slice(idStart.length)));
}

export interface FailedTask {
  /** Unknown under Hadoop's local runner. */
  readonly place?: string;
  readonly stderr: readonly string[];
  readonly diagnostics: readonly string[];
}

export function taskFailure(plan: Plan, { place, stderr, diagnostics }: FailedTask): Failure {
  const mark = plan.program.kind === "typed" ? FAILURE_MARK : EXIT_MARK;
  const lines = stderr.filter((line) => !JVM_NOISE.test(line) && !CLIENT_NOISE.test(line));
  const markedAt = lines.findLastIndex((line) => line.startsWith(mark));
  const before = markedAt < 0 ? lines : lines.slice(0, markedAt);
  const log = before.filter((line) => !line.startsWith(mark)).slice(-SHOWN_LINES);
  const hints = hintsFor([...diagnostics, ...log].join("\n"));
  const told = lines[markedAt]?.slice(mark.length) ?? "";
  if (/^\{.*\}$/s.test(told)) return { place, log, ...(JSON.parse(told) as Failure), kind: "job" };

  const [, role, source = 0, status] = /^([a-z]+)(?:-(\d+))? (\d+)/.exec(told) ?? [];
  const mapper = plan.program.kind === "streaming" ? plan.program.sources[Number(source)]?.mapper : undefined;
  const command =
    role === "mapper" && mapper?.kind === "script" ? mapper.command : plan.request?.commands[role as Role];
  const message = command
    ? `The ${role} ${shellQuote(command)} exited with status ${status}.`
    : ["A task failed on the cluster.", ...diagnostics.slice(0, 3)].join("\n");
  return { kind: "job", message, place, log, hints };
}

/** For a job that the cluster did not take, or that ended through no fault of a task. */
export function clientFailure(kind: Failure["kind"], cause: string, remarks: readonly string[]): Failure {
  const log = remarks.filter((line) => !CLIENT_NOISE.test(line)).slice(-SHOWN_LINES);
  return { kind, message: [cause, ...log].join("\n"), hints: hintsFor([cause, ...log].join("\n")) };
}

function hintsFor(text: string): string[] {
  return KNOWN_CAUSES.flatMap(([pattern, hint]) => (pattern.test(text) ? [hint] : []));
}
