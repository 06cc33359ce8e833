import type { Socket } from "node:net";
import type { ByteSource } from "../base/bytes.ts";
import type { Counters } from "../base/counters.ts";
import { PIPES_WAIT_MS, isGroupAlive, killGroup } from "../base/process-group.ts";
import { killTrees } from "../base/process-tree.ts";
import { plural } from "../base/units.ts";
import { type Lines, readPrintedLines } from "../formats/lines.ts";
import type { Split } from "../formats/split.ts";
import { parseLines } from "../formats/text-records.ts";
import type { TaskContext } from "../task/program.ts";
import type { RecordStream } from "../wasm/records.ts";
import { feed } from "./feed.ts";
import { spawnPiped } from "./pipes.ts";
import type { Script, StreamingSpec } from "./spec.ts";
import { readStderr } from "./stderr.ts";
import { scriptEnvironment } from "./variables.ts";
import { warnOnce } from "./warn-once.ts";

/** How often a script's pipes are looked at for signs of life. */
const PULSE_MS = 100;
/** After this many, a silent process that a script left behind is pointed out. */
const LEFT_BEHIND_PULSES = 20;

export interface ScriptRun {
  readonly script: Script;
  readonly spec: StreamingSpec;
  readonly context: TaskContext;
  /** The task's split, if it is a map task. */
  readonly split?: Split;
  /** Where the script's own counters go. */
  readonly counters: Counters;
  /** Is shown each batch of the text that the script prints. */
  readonly onPrinted?: (lines: Lines) => void;
}

export type Exit =
  | { readonly code: number }
  | { readonly signal: NodeJS.Signals }
  | { readonly error: Error };

/** The records in the lines that a script prints. */
export function pipeLines(run: ScriptRun, input: AsyncIterable<Lines>): RecordStream {
  const { script, context } = run;
  async function* read(printed: ByteSource): AsyncGenerator<Lines, undefined> {
    let hasInnerCr = false;
    yield* readPrintedLines(context.kernel, printed, () => (hasInnerCr = true));
    const text = `The ${script.role} printed a carriage return inside a line. It is kept; Hadoop would cut the record in two there.`;
    if (hasInnerCr) await context.report({ kind: "warning", text });
  }
  const lines = script.copiesInput ? input : runScript(run, input, read);
  return parseLines(context.kernel, lines, script.outputRule, run.onPrinted);
}

/**
 * Runs a script on `input`, and yields what `read` makes of its output. Throws, at the end, if the script
 * failed, or else any error that `read` returned.
 */
export async function* runScript<Batch>(
  run: ScriptRun,
  input: AsyncIterable<Lines>,
  read: (printed: ByteSource) => AsyncGenerator<Batch, Error | undefined>,
): AsyncGenerator<Batch> {
  const { script, spec, context } = run;
  using pipes = spawnPiped(script.argv, context.scratchFolder, {
    cwd: context.workFolder,
    env: scriptEnvironment(spec, context, run.split),
    detached: true,
  });
  const { child, stdout, stderr, printed } = pipes;
  using _group = child.pid === undefined ? undefined : context.adopt(child.pid);
  // A process that has escaped the kill of a stopped task may still hold these open.
  const abort = (): void => {
    for (const stream of [stdout, stderr]) stream.destroy(context.signal!.reason as Error);
  };
  context.signal?.addEventListener("abort", abort);
  if (context.signal?.aborted) abort();
  const exited = new Promise<Exit>((resolve) => {
    child.once("error", (error) => resolve({ error }));
    child.once("exit", (code, signal) => resolve(signal ? { signal } : { code: code! }));
  });
  const stopReading = (): void => {
    for (const stream of [stdout, stderr]) if (stream.readable) stream.push(null);
  };
  const succeeded = exited.then(async (exit) => {
    const success =
      "code" in exit
        ? exit.code === 0 || !spec.failsOnNonZeroExit
        : "signal" in exit && !spec.failsOnNonZeroExit;
    if (!success || "signal" in exit) setTimeout(stopReading, PIPES_WAIT_MS).unref();
    // A script that succeeded may have left a helper that still reads and prints for it.
    if (success) await outputClosed;
    else if (child.pid) killTrees([child.pid]);
    return success;
  });
  const outputClosed = new Promise((resolve) => stdout.once("close", resolve));
  const finished = Promise.all([
    feed(context.kernel, input, pipes, succeeded),
    readStderr(stderr, spec.reporterPrefix, run.counters, context),
  ]);
  finished.catch((error: Error) => stdout.destroy(error));

  let [moved, pulsesAfterExit] = [0, 0];
  const pulse = setInterval(() => {
    const before = moved;
    moved =
      (stdout as Socket).bytesRead + (stderr as Socket).bytesRead + (pipes.stdin as Socket).bytesWritten;
    if (moved > before) void context.report({ kind: "heartbeat" });
    pulsesAfterExit = moved > before || child.exitCode === null ? 0 : pulsesAfterExit + 1;
    if (
      pulsesAfterExit === LEFT_BEHIND_PULSES &&
      isGroupAlive(child.pid!) &&
      (stdout.readable || stderr.readable)
    ) {
      const text = `The ${script.role} has exited, but its task waits for a process that it left running, which holds its stdout or stderr. If that is a server, start it with: >/dev/null 2>&1 &`;
      warnOnce(context, "left-running", text).catch(() => undefined);
    }
  }, PULSE_MS);

  try {
    const outputFault = yield* read(printed);
    const [fed, log] = await finished;
    if (!(await succeeded)) {
      const { explainFailure } = await import("./explain.ts");
      throw explainFailure(run, await exited, fed, log);
    }
    if (outputFault) throw outputFault;
    const exit = await exited;
    if ("signal" in exit || ("code" in exit && exit.code > 128)) {
      const text = `The ${script.role} of task ${context.attempt.task} was killed, and may have lost records. Only stream.non.zero.exit.is.failure=false lets such a task pass.`;
      await warnOnce(context, `killed-${script.role}`, text);
    } else if (fed.linesUnread > 0) {
      const unread = script.wire
        ? ""
        : `: ${plural(fed.linesUnread, "record")} went unread in task ${context.attempt.task}, the first to do so`;
      const text = `The ${script.role} ended before it had read all its input${unread}. On a large input, Hadoop fails such a task.`;
      await warnOnce(context, `unread-${script.role}`, text);
    }
  } finally {
    clearInterval(pulse);
    context.signal?.removeEventListener("abort", abort);
    killGroup(child.pid);
  }
}
