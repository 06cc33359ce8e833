import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { usageError } from "../base/errors.ts";
import { exitNow } from "../base/exit.ts";
import { onStdoutError } from "../base/stdio.ts";
import { type AttemptKey, type JobRecord } from "../history/format.ts";
import { attemptMatcher, attemptsNamed, jobIdIn, jobNamed, viewHolding } from "../history/lookup.ts";
import { findJob, readPage } from "../history/registry.ts";
import { fullAttemptId } from "../task/attempt-name.ts";
import { parseCommand } from "./history-command.ts";
import { printLines, printable } from "./terminal.ts";

const POLL_MS = 200;

const SYNTAX = {
  command: "logs",
  usage: "JOB [ATTEMPT] [OPTIONS]",
  about: `Prints what a job's tasks wrote to stderr. JOB is an id, or last.
ATTEMPT is an attempt's id or its end, such as m_000003_0. A task, such as m3 or r0, means all its attempts.`,
  example: "last m3",
  options: { "--follow": { help: "Go on printing until the job ends" }, "-f": {} },
  mostWords: 2,
} as const;

/** A job's log, and how far it has been read. */
interface Cursor {
  readonly jobId: string;
  from: number;
}

export async function run(args: readonly string[]): Promise<number> {
  const parsed = await parseCommand(args, SYNTAX);
  if (!parsed) return 0;
  const [first, second] = parsed.words;
  if (first === undefined) throw usageError("Name a job.", "For the latest: howdah logs last");
  const follows = parsed.options.has("--follow") || parsed.options.has("-f");
  const attemptName = second ?? (jobIdIn(first) && first);
  let job = jobNamed(jobIdIn(first) ?? first);
  let isWanted = (_key: AttemptKey): boolean => true;
  let hasHeadings = true;
  if (attemptName !== undefined) {
    const view = viewHolding(job, attemptName);
    job = view.record;
    const matcher = attemptMatcher(attemptName);
    // An attempt that has not started can be waited for.
    const waits = follows && job.state === "RUNNING" && job.type !== "flow" && matcher;
    hasHeadings = !waits && attemptsNamed(view, attemptName).length > 1;
    isWanted = matcher!;
  }
  // As in `howdah logs last | head`.
  process.stdout.on("error", onStdoutError).on("error", () => exitNow(0));
  if (!(await printLogs(job, { isWanted, hasHeadings, follows })))
    printLines([`Nothing was written to stderr${attemptName === undefined ? " by any task" : ""}.`]);
  return 0;
}

interface LogRequest {
  readonly isWanted: (key: AttemptKey) => boolean;
  readonly hasHeadings: boolean;
  readonly follows: boolean;
}

/** Says whether there were any. */
async function printLogs(
  { jobId }: JobRecord,
  { isWanted, hasHeadings, follows }: LogRequest,
): Promise<boolean> {
  const cursors: Cursor[] = [{ jobId, from: 0 }];
  let heading: string | undefined;
  for (;;) {
    // Asked first, so that the last pass sees all that the job wrote.
    const isLastPass = !follows || findJob(jobId)?.state !== "RUNNING";
    const logs = new Map<string, string[]>();
    for (const cursor of cursors) {
      for (let hasMore = true; hasMore;) {
        const page = readPage(cursor.jobId, cursor.from);
        ({ next: cursor.from, hasMore } = page);
        for (const entry of page.entries) {
          if (entry.kind === "step") cursors.push({ jobId: entry.jobId, from: 0 });
          if (entry.kind !== "log" || !isWanted(entry.attempt ?? "")) continue;
          const source = entry.attempt ? fullAttemptId(cursor.jobId, entry.attempt) : cursor.jobId;
          if (!logs.has(source)) logs.set(source, []);
          logs
            .get(source)!
            .push((process.stdout.isTTY ? entry.lines.map(printable) : entry.lines).join("\n"));
        }
      }
    }
    for (const [source, texts] of logs) {
      const lead = hasHeadings && source !== heading ? `${heading ? "\n" : ""}==> ${source} <==\n` : "";
      heading = source;
      if (!process.stdout.write(`${lead}${texts.join("\n")}\n`)) await once(process.stdout, "drain");
    }
    if (isLastPass) return heading !== undefined;
    await setTimeout(POLL_MS);
  }
}
