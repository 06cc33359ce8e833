import { type StdioOptions, spawn } from "node:child_process";
import { createReadStream, existsSync, mkdtempSync } from "node:fs";
import { join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { Counters } from "../base/counters.ts";
import { HowdahError, errorCode, toFailure, usageError } from "../base/errors.ts";
import { exitNow } from "../base/exit.ts";
import { makeFolders, removeTree } from "../base/files.ts";
import { shellQuote } from "../base/shell-quote.ts";
import { STOP_SIGNALS } from "../base/signals.ts";
import { howdahHome } from "../config/home.ts";
import { configure } from "../hadoop/configure.ts";
import { type Setup } from "../history/format.ts";
import { lastFailure } from "../history/insight.ts";
import { attemptsNamed, jobIdIn, jobNamed, stepsOf, viewHolding } from "../history/lookup.ts";
import { readView } from "../history/registry.ts";
import { reveal } from "../history/secrets.ts";
import { isDecisive } from "../history/setup.ts";
import type { AttemptView, JobView } from "../history/view.ts";
import { type Replayed, replay } from "../monitor/replay/replay.ts";
import { defaultScratchRoot } from "../runners/local/machine.ts";
import { type Stage, fullAttemptId } from "../task/attempt-name.ts";
import { parseCommand } from "./history-command.ts";
import { GivenSecrets, variableFor } from "./replay-secrets.ts";
import { recordsInAndOut, userCounterLines } from "./summary.ts";
import { colours, isTerminal, printLines, printable, warningLine } from "./terminal.ts";

/** Timers that a job's file left running must not keep the command alive. */
const EXIT_GRACE_MS = 200;

const SYNTAX = {
  command: "replay",
  usage: "ATTEMPT | JOB [ATTEMPT] [OPTIONS]",
  about: `Runs one task of a local job again, in the foreground, with the same input and variables.
What it puts out goes to stdout; the job's own output is never touched.
JOB is an id, or last. After it, ATTEMPT may be short, as in m3 or r_000000_1, and defaults to the one that failed.`,
  example: "last r0 --save attempt",
  options: {
    "--save": {
      value: "FOLDER",
      help: "Save the script's stdin, variables and files there instead of running it",
    },
    "--inspect": { help: "For a typed job: wait for a debugger before the task starts" },
  },
  mostWords: 2,
} as const;

export async function run(args: readonly string[]): Promise<number> {
  const parsed = await parseCommand(args, SYNTAX);
  if (!parsed) return 0;
  const { view, attempt } = findAttempt(parsed.words);
  const { record, setup } = view;
  if (view.cluster)
    throw usageError(
      `${record.jobId} ran on a cluster, and only local tasks can be replayed.`,
      "Run it with --runner local.",
    );
  if (!setup?.plan) throw usageError(`The history of ${record.jobId} is damaged: its plan is missing.`);
  if (parsed.options.has("--inspect") && record.type !== "typed")
    throw usageError(
      "--inspect is for typed jobs.",
      "To run a script under its own debugger, use --save FOLDER.",
    );
  const inspector = parsed.options.has("--inspect") ? await import("node:inspector") : undefined;
  const saved = parsed.options.all("--save").at(-1);
  const saveTo = saved === undefined ? undefined : resolve(saved);

  const scratchRoot = resolve(setup.plan.scratchRoot ?? defaultScratchRoot());
  const secrets = await enterJob(setup);
  const folder = guardedFolder(scratchRoot);
  const controller = new AbortController();
  // Typed code that spins, or waits for a debugger, would never let a handler run. There a signal just kills.
  for (const signal of record.type === "typed" ? [] : STOP_SIGNALS) {
    process.once(signal, () => {
      controller.abort(new HowdahError({ kind: "interrupted", message: "The replay was interrupted." }));
      setTimeout(() => exitNow(130), EXIT_GRACE_MS).unref();
    });
  }

  // Bound now, since a typed task takes over the stream's own method to collect what it prints.
  const write = process.stderr.write.bind(process.stderr);
  const print = (lines: readonly string[]): void => void write(`${lines.join("\n")}\n`);
  try {
    const result = await replay({
      view,
      attempt,
      saveTo,
      folder,
      signal: controller.signal,
      reveal: (plan) => secrets.reveal(plan),
      say: (text) => print([printable(text)]),
      warn: (text) => print([warningLine(text)]),
      onStart() {
        print([`Replaying ${fullAttemptId(record.jobId, attempt.key)}`]);
        inspector?.open(undefined, undefined, true);
      },
      onReport(report) {
        if (report.kind === "log") print(isTerminal ? report.lines.map(printable) : report.lines);
        if (report.kind === "status") print([`Status: ${printable(report.text)}`]);
        if (report.kind === "warning") print([warningLine(report.text)]);
      },
    });
    if (result) await show(result, attempt.stage);
    else
      printLines([
        `Saved stdin, env.sh and the task's files. To run the script: ${shellQuote(join(saveTo!, "run.sh"))}`,
      ]);
    return 0;
  } catch (error) {
    throw controller.signal.aborted
      ? controller.signal.reason
      : new HowdahError(secrets.explain(toFailure(error)));
  } finally {
    setTimeout(() => process.stdout.write("", () => exitNow()), EXIT_GRACE_MS).unref();
  }
}

/** Removed when this process ends. If it is killed, a shell that waits on a pipe from it does that. */
function guardedFolder(root: string): string {
  makeFolders(root);
  const folder = mkdtempSync(join(root, "howdah-replay-"));
  process.once("exit", () => removeTree(folder));
  const stdio: StdioOptions = ["pipe", "ignore", "ignore"];
  spawn("/bin/sh", ["-c", 'read _; /bin/rm -rf "$0"', folder], { detached: true, stdio }).unref();
  return folder;
}

function findAttempt([first, second]: readonly string[]): { view: JobView; attempt: AttemptView } {
  if (first === undefined)
    throw usageError(
      "Name an attempt or a job.",
      "For the task that failed the latest job: howdah replay last",
    );
  const job = jobNamed(jobIdIn(first) ?? first);
  const name = second ?? (jobIdIn(first) && first);
  if (name !== undefined) {
    const view = viewHolding(job, name);
    return { view, attempt: attemptsNamed(view, name).at(-1)! };
  }
  let view = readView(job);
  const failedStep = stepsOf(view).find(({ state }) => state === "FAILED");
  if (failedStep) view = readView(failedStep);
  const attempt = lastFailure(view);
  if (attempt) return { view, attempt };
  throw usageError(`No attempt of ${job.jobId} failed.`, `Name a task, as in: howdah replay ${first} m0`);
}

/** Gives this process the job's folder, variables and settings. */
async function enterJob(setup: Setup): Promise<GivenSecrets> {
  // A weak password may be a part of a path, and is then masked there too.
  const { folder, environment } = reveal(
    { ...setup, plan: undefined },
    (name) => process.env[variableFor(name)] ?? "",
  );
  process.env.HOWDAH_HOME = howdahHome();
  if (existsSync(folder)) process.chdir(folder);
  for (const name of Object.keys(process.env)) if (isDecisive(name)) delete process.env[name];
  Object.assign(process.env, environment);
  const secrets = new GivenSecrets(setup, await configure({}));
  await configure({ pairs: secrets.reveal(setup.plan!).settings.map(({ name, value }) => [name, value]) });
  return secrets;
}

async function show({ files, counters }: Replayed, stage: Stage): Promise<void> {
  try {
    for (const file of files) await pipeline(createReadStream(file), process.stdout, { end: false });
  } catch (error) {
    if (errorCode(error) !== "EPIPE") throw error;
  }
  printLines([
    `${colours.green("The task succeeded")}: ${recordsInAndOut(Counters.from(counters), stage)}`,
    ...userCounterLines(counters).map((line) => `  ${printable(line)}`),
  ]);
}
