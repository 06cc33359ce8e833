import type { Readable } from "node:stream";
import type { ByteSource } from "./bytes.ts";
import { KIB } from "./units.ts";

/** Scripts write a few kilobytes at a time; the reader is woken only for a batch. */
const WAKE_BYTES = 128 * KIB;
const PAUSE_BYTES = 256 * KIB;

export function streamSource(stream: Readable): ByteSource {
  const chunks: Buffer[] = [];
  let queuedBytes = 0;
  let ended = false;
  let failure: Error | undefined;
  let wake: (() => void) | undefined;

  const end = (error?: Error): void => {
    ended = true;
    failure ??= error;
    wake?.();
  };
  stream.on("end", end).on("error", end);
  stream.on("close", () => end(ended ? undefined : new Error("A stream was closed before its end.")));
  stream.on("data", (chunk: Buffer) => {
    chunks.push(chunk);
    queuedBytes += chunk.length;
    if (queuedBytes >= PAUSE_BYTES) stream.pause();
    if (queuedBytes >= WAKE_BYTES) wake?.();
  });

  return {
    async read(space) {
      if (!ended && queuedBytes < WAKE_BYTES) await new Promise<void>((resolve) => (wake = resolve));
      if (failure) throw failure;
      const target = space();
      let filled = 0;
      while (chunks.length > 0 && filled < target.length) {
        const chunk = chunks.shift()!;
        const copied = chunk.copy(target, filled);
        if (copied < chunk.length) chunks.unshift(chunk.subarray(copied));
        filled += copied;
      }
      queuedBytes -= filled;
      if (queuedBytes < WAKE_BYTES) stream.resume();
      return filled;
    },
    async [Symbol.asyncDispose]() {
      stream.destroy();
    },
  };
}
