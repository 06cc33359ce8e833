import type { CounterList } from "../base/counters.ts";
import { type Failure, failureLines, refusing, toFailure } from "../base/errors.ts";
import { sumOf } from "../base/lists.ts";
import { stopSignal } from "../base/signals.ts";
import { writeStdout } from "../base/stdio.ts";
import { formatBytes, formatCount, formatDuration, plural } from "../base/units.ts";
import { Tally, runCopy } from "../hadoop/distcp/copy.ts";
import { type CopyRequest, distcpHelp, readCopyRequest } from "../hadoop/distcp/options.ts";
import { type CopyPlan, planCopy } from "../hadoop/distcp/plan.ts";
import { describeCounters, logLine } from "../hadoop/job-log.ts";
import type { Mode } from "../storage/mode.ts";
import { asksForHelp } from "./help.ts";
import { colours, isTerminal, printLines, printWarning, printable } from "./terminal.ts";

const DRAW_EVERY_MS = isTerminal ? 100 : 5000;
/** DistCp's INVALID_ARGUMENT and UNKNOWN_ERROR, as a shell sees them. */
const HADOOP_STATUS = { usage: 255, submission: 255, job: 25, interrupted: 130 };

export async function run(args: readonly string[]): Promise<number> {
  if (asksForHelp(args)) {
    writeStdout(distcpHelp("howdah distcp"));
    return 0;
  }
  const request = await readCopyRequest(args, printWarning);
  const [tally, startedMs] = [new Tally(), Date.now()];
  const printJson = (failure?: Failure): void => {
    const { bytesSent: _underWay, ...counts } = tally;
    const outcome = {
      status: failure ? "failed" : "succeeded",
      ...counts,
      elapsedMs: Date.now() - startedMs,
      failure,
    };
    if (request.printsJson) writeStdout(`${JSON.stringify(outcome, undefined, 2)}\n`);
  };
  await copy(request, tally).catch((error: unknown) => {
    printJson(toFailure(error));
    if (!request.isQuiet && tally.filesCopied > 0) printLines([`Stopped: ${summary(tally)}`]);
    throw error;
  });
  printJson();
  for (const note of failureNotes(request, tally)) printWarning(note);
  const lead = request.isDryRun
    ? "Dry run"
    : `${colours.green("Done")} in ${formatDuration(Date.now() - startedMs)}`;
  if (!request.isQuiet) printLines([`${lead}: ${summary(tally)}`]);
  return 0;
}

/** `hadoop distcp`, with Hadoop's log lines and exit codes. */
export async function runAsHadoop(args: readonly string[], mode: Mode): Promise<number> {
  if (asksForHelp(args)) {
    writeStdout(distcpHelp("howdah hadoop distcp"));
    return 0;
  }
  const logWarning = (text: string): void => logLine("WARN", "tools.DistCp", printable(text));
  try {
    const [request, tally] = [await readCopyRequest(args, logWarning, mode), new Tally()];
    await copy(request, tally);
    for (const note of failureNotes(request, tally)) logWarning(note);
    logLine("INFO", "mapreduce.Job", describeCounters(countersOf(tally)));
    return 0;
  } catch (error) {
    const failure = toFailure(error);
    logLine("ERROR", "tools.DistCp", failureLines(failure).map(printable).join("\n"));
    return HADOOP_STATUS[failure.kind];
  }
}

async function copy(request: CopyRequest, tally: Tally): Promise<void> {
  const signal = stopSignal();
  const plan = await refusing(planCopy(request, signal));
  using _progress = request.isQuiet || request.isDryRun ? undefined : await showProgress(plan, tally);
  const wouldDo = (line: string): void =>
    request.printsJson ? printLines([printable(line)]) : writeStdout(`${printable(line)}\n`);
  await runCopy({ request, plan, tally, signal, wouldDo });
}

async function showProgress({ files }: CopyPlan, tally: Tally): Promise<Disposable> {
  const live = isTerminal
    ? (await import("log-update")).createLogUpdate(process.stderr, { showCursor: true })
    : undefined;
  const totalBytes = sumOf(files, ({ source }) => source.bytes);
  const startedMs = Date.now();
  const ticker = setInterval(() => {
    const sent = tally.bytesCopied + tally.bytesSent;
    const percent = Math.floor((100 * (sent + tally.bytesSkipped)) / Math.max(totalBytes, 1));
    const done = `${formatCount(tally.filesCopied + tally.filesSkipped)} of ${plural(files.length, "file")}`;
    const line = `copy ${percent}% of ${formatBytes(totalBytes)}  ${done}  ${formatBytes((1000 * sent) / (Date.now() - startedMs))}/s`;
    if (live) live(line);
    else printLines([line]);
  }, DRAW_EVERY_MS);
  return {
    [Symbol.dispose]() {
      clearInterval(ticker);
      live?.clear();
    },
  };
}

function summary({ filesCopied, bytesCopied, filesSkipped, deleted, failures }: Tally): string {
  const others = Object.entries({ skipped: filesSkipped, deleted, failed: failures.length });
  return [
    `${plural(filesCopied, "file")} copied (${formatBytes(bytesCopied)})`,
    ...others.flatMap(([what, count]) => (count > 0 ? `${formatCount(count)} ${what}` : [])),
  ].join(", ");
}

function failureNotes({ deletes }: CopyRequest, { failures }: Tally): string[] {
  if (failures.length === 0) return [];
  return [
    ...failures.map(({ message, place }) => (place ? `${place}: ${message}` : message)),
    `The copy is incomplete, so no _SUCCESS file was copied${deletes ? ", and nothing was deleted" : ""}.`,
  ];
}

function countersOf(tally: Tally): CounterList {
  const values = {
    "Bytes Copied": tally.bytesCopied,
    "Bytes Skipped": tally.bytesSkipped,
    "Files Copied": tally.filesCopied,
    "Files Failed": tally.failures.length,
    "Files Skipped": tally.filesSkipped,
  };
  return Object.entries(values).map(([name, value]) => ["DistCp Counters", name, String(value)] as const);
}
