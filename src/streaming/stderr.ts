import type { Readable } from "node:stream";
import type { Counters } from "../base/counters.ts";
import type { TaskContext } from "../task/program.ts";

const TAIL_LINES = 30;
const TAIL_LINE_LENGTH = 500;
/** A script may never end its line. */
const MAX_LINE_LENGTH = 65_536;

/**
 * Reads a script's stderr to its end: counters and status go where Hadoop sends them, and the rest is the
 * task's log. Returns the log's last lines.
 */
export async function readStderr(
  stderr: Readable,
  prefix: string,
  counters: Counters,
  context: TaskContext,
): Promise<string[]> {
  const [counterPrefix, statusPrefix] = [`${prefix}counter:`, `${prefix}status:`];
  let tail: string[] = [];

  async function take(lines: readonly string[]): Promise<void> {
    const log: string[] = [];
    let status: string | undefined;
    for (const line of lines) {
      if (line.startsWith(statusPrefix)) status = line.slice(statusPrefix.length).trim();
      else if (!line.startsWith(counterPrefix) || !addCounter(line.slice(counterPrefix.length), counters))
        log.push(line);
    }
    if (status !== undefined) await context.report({ kind: "status", text: status });
    if (log.length === 0) return;
    tail = [...tail, ...log.slice(-TAIL_LINES)].slice(-TAIL_LINES);
    await context.report({ kind: "log", lines: log });
  }

  let unfinished = "";
  let taken = Promise.resolve();
  // By events, since a stream's async iterator takes a small job a fiftieth of its time to set up.
  await new Promise((resolve, reject) => {
    stderr.on("error", reject).on("close", resolve);
    stderr.setEncoding("utf8").on("data", (text: string) => {
      // A last CR waits for the next chunk, which may bring its LF.
      const lines = (unfinished + text).split(/\r\n|\n|\r(?!$)/);
      unfinished = lines.at(-1)!.length > MAX_LINE_LENGTH ? "" : lines.pop()!;
      stderr.pause();
      taken = take(lines).then(() => void stderr.resume(), reject);
    });
  });
  await taken;
  if (unfinished) await take([unfinished.replace(/\r$/, "")]);
  return tail.map((line) =>
    line.length > TAIL_LINE_LENGTH ? `${line.slice(0, TAIL_LINE_LENGTH)}...` : line,
  );
}

/** Takes `GROUP,NAME,AMOUNT` as Hadoop's PipeMapRed does, and says whether it was well formed. */
function addCounter(text: string, counters: Counters): boolean {
  const [, group, name, digits] = /^([^,]*),([^,]*),([+-]?\d{1,30}),*$/.exec(text.trim()) ?? [];
  if (digits === undefined) return false;
  const amount = BigInt(digits);
  if (BigInt.asIntN(64, amount) !== amount) return false;
  counters.add([group!, name!], amount);
  return true;
}
