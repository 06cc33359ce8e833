import type { Writable } from "node:stream";
import type { Lines } from "../formats/lines.ts";
import type { Kernel } from "../wasm/kernel.ts";
import { BATCH_BYTES } from "../wasm/records.ts";
import type { PipedChild } from "./pipes.ts";

const LF = 10;

export interface Fed {
  /** The lines that the script took from its pipe. It may have been some way behind, in its own buffer. */
  readonly linesRead: number;
  readonly linesUnread: number;
  /** The start of a line soon after the last one read. */
  readonly nextLine?: Buffer;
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
  const chunk = Buffer.allocUnsafeSlow(BATCH_BYTES);
  for await (const lines of input) {
    if (succeeded === false) break;
    if (succeeded || stdin.destroyed) {
      skipped += lines.count;
      continue;
    }
    for (let at = lines.start; at < lines.end; at += chunk.length) {
      // Copied, because kernel memory may be replaced while the write waits.
      await write(stdin, chunk.subarray(0, kernel.bytes.copy(chunk, 0, at, lines.end)));
    }
    written += lines.count;
  }
  stdin.destroy();
  const { lines, nextLine } = await leftovers;
  return { linesRead: Math.max(written - lines, 0), linesUnread: lines + skipped, nextLine };
}

function write(stream: Writable, bytes: Uint8Array): Promise<void> {
  return new Promise((resolve) => stream.write(bytes, () => resolve()));
}

async function countLeftovers(pipes: PipedChild): Promise<{ lines: number; nextLine?: Buffer }> {
  let lines = 0;
  let nextLine: Buffer | undefined;
  for await (const chunk of (pipes.leftovers() ?? []) as AsyncIterable<Buffer>) {
    for (let at = chunk.indexOf(LF); at >= 0; at = chunk.indexOf(LF, at + 1)) {
      if (lines++ === 0) nextLine = chunk.subarray(at + 1, at + 200);
    }
  }
  return { lines, nextLine };
}
