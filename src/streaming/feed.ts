import type { Writable } from "node:stream";
import { KIB } from "../base/units.ts";
import type { Lines } from "../formats/lines.ts";
import type { Kernel } from "../wasm/kernel.ts";
import { BATCH_BYTES } from "../wasm/records.ts";
import type { PipedChild } from "./pipes.ts";
import { RecentBytes } from "./recent-bytes.ts";

const LF = 10;
/** The batch being written when a script fails, what its pipe holds, and what it had read ahead. */
const RECENT_BYTES = BATCH_BYTES + 256 * KIB;

export interface Fed {
  /** The lines that the script took from its pipe. It may have been some way behind, in its own buffer. */
  readonly linesRead: number;
  readonly linesUnread: number;
  /** The start of a line soon after the last one read. */
  readonly nextLine?: Buffer;
  /** The end of what was written, whose last `linesLeftInPipe` lines the script never took. */
  readonly recent: RecentBytes;
  readonly linesLeftInPipe: number;
}

/**
 * Writes lines to a script's stdin. `gone` settles when the script has ended, and says whether it
 * succeeded: then the rest of the input is still read, to be counted and checked.
 */
export async function feed(
  kernel: Kernel,
  input: AsyncIterable<Lines>,
  pipes: PipedChild,
  gone: Promise<boolean>,
): Promise<Fed> {
  const { stdin } = pipes;
  let succeeded: boolean | undefined;
  const leftovers = gone.then(async (success) => {
    succeeded = success;
    return countLeftovers(pipes);
  });
  leftovers.catch(() => undefined); // Awaited below, unless the input fails first.
  stdin.on("error", () => undefined); // A closed pipe: the exit status says whether that matters.

  let [written, skipped] = [0, 0];
  const recent = new RecentBytes(RECENT_BYTES);
  for await (const lines of input) {
    if (succeeded === false) break;
    if (succeeded || stdin.destroyed) {
      skipped += lines.count;
      continue;
    }
    for (let at = lines.start; at < lines.end;) {
      // Copied, because kernel memory may be replaced while the write waits.
      const copy = recent.take(kernel.bytes, at, lines.end);
      await write(stdin, copy);
      at += copy.length;
    }
    written += lines.count;
  }
  stdin.destroy();
  const { lines, nextLine } = await leftovers;
  return {
    linesRead: Math.max(written - lines, 0),
    linesUnread: lines + skipped,
    nextLine,
    recent,
    linesLeftInPipe: lines,
  };
}

function write(stream: Writable, bytes: Uint8Array): Promise<void> {
  return new Promise((resolve) => stream.write(bytes, () => resolve()));
}

async function countLeftovers(pipes: PipedChild): Promise<{ lines: number; nextLine?: Buffer }> {
  let lines = 0;
  let nextLine: Buffer | undefined;
  for await (const chunk of pipes.leftovers()) {
    for (let at = chunk.indexOf(LF); at >= 0; at = chunk.indexOf(LF, at + 1)) {
      if (lines++ === 0) nextLine = chunk.subarray(at + 1, at + 200);
    }
  }
  return { lines, nextLine };
}
