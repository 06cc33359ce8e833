import { closeSync, constants, openSync, write } from "node:fs";
import { promisify } from "node:util";
import type { ByteSink } from "../base/bytes.ts";
import { errorCode } from "../base/errors.ts";
import { KIB, MIB } from "../base/units.ts";
import { writeError } from "./disk-faults.ts";
import { alignedMemory } from "./local-direct-memory.ts";
import type { LocalFile } from "./local-file.ts";

/** A multiple of every disk's sector and every system's page. */
const ALIGNMENT = 64 * KIB;
const BUFFER_BYTES = 4 * MIB;
const BUFFERS = 4;

let aligned: Buffer | undefined;

/**
 * Writes a large range past the page cache, or gives undefined where the system cannot. A sort
 * produces bytes faster than Linux can cache them: it fills one file's pages under one lock, and then
 * has to write them all out again before the output is published.
 *
 * The ragged ends of the range share their blocks with its neighbours, so they go through `cached`.
 * The buffers belong to the process, which writes one range at a time.
 */
export function directSink(path: string, cached: LocalFile, offset: number): ByteSink | undefined {
  aligned ??= alignedMemory(BUFFERS * BUFFER_BYTES);
  const descriptor = aligned && openDirect(path);
  if (descriptor === undefined) return undefined;
  const free = Array.from({ length: BUFFERS }, (_, index) =>
    aligned!.subarray(index * BUFFER_BYTES, (index + 1) * BUFFER_BYTES),
  );
  const writing = new Set<Promise<void>>();
  let failure: Error | undefined;
  let buffer = free.pop()!;
  let filled = 0;
  let position = offset;

  function writeBuffer(): void {
    const [full, start] = [buffer, position];
    position += filled;
    filled = 0;
    // Only a huge record uses up the buffers within one call, which may not wait.
    if (free.length === 0) return cached.write(full, start);
    buffer = free.pop()!;
    const done = promisify(write)(descriptor!, full, 0, full.length, start)
      // A file system may take the flag, and yet refuse the write.
      .catch((error: unknown) =>
        errorCode(error) === "EINVAL" ? { bytesWritten: 0 } : Promise.reject(error),
      )
      .then(({ bytesWritten }) => cached.write(full.subarray(bytesWritten), start + bytesWritten))
      .catch((error: unknown) => void (failure ??= writeError(error, path)))
      .finally(() => {
        writing.delete(done);
        free.push(full);
      });
    writing.add(done);
  }

  return {
    async write(bytes) {
      const ragged = Math.min((ALIGNMENT - (position % ALIGNMENT)) % ALIGNMENT, bytes.length);
      cached.write(bytes.subarray(0, ragged), position);
      position += ragged;
      for (let at = ragged; at < bytes.length;) {
        const piece = bytes.subarray(at, at + BUFFER_BYTES - filled);
        buffer.set(piece, filled);
        filled += piece.length;
        at += piece.length;
        if (filled === BUFFER_BYTES) writeBuffer();
      }
      if (free.length === 0) await Promise.race(writing);
      if (failure) throw failure;
    },
    async finish() {
      cached.write(buffer.subarray(0, filled), position);
      await Promise.all(writing);
      if (failure) throw failure;
    },
    async [Symbol.asyncDispose]() {
      await Promise.all(writing);
      closeSync(descriptor);
      cached[Symbol.dispose]();
    },
  };
}

function openDirect(path: string): number | undefined {
  try {
    return openSync(path, constants.O_WRONLY | constants.O_DIRECT);
  } catch (error) {
    if (errorCode(error) === "EINVAL") return undefined;
    throw error;
  }
}
