import type { Readable } from "node:stream";
import type { Counters } from "../base/counters.ts";
import { shortened } from "../base/units.ts";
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
  // Most scripts print nothing here, and iterating a stream costs a small job more than looking at it.
  await new Promise((resolve, reject) => stderr.once("readable", resolve).once("error", reject));
  if (stderr.readableLength === 0) {
    stderr.resume();
    return [];
  }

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
  for await (const text of stderr.setEncoding("utf8")) {
    // A last CR waits for the next chunk, which may bring its LF.
    const lines = (unfinished + (text as string)).split(/\r\n|\n|\r(?!$)/);
    unfinished = lines.at(-1)!.length > MAX_LINE_LENGTH ? "" : lines.pop()!;
    await take(lines);
  }
  if (unfinished) await take([unfinished.replace(/\r$/, "")]);
  return tail.map((line) => shortened(line, TAIL_LINE_LENGTH));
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
