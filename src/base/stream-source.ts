import type { Readable } from "node:stream";
import type { ByteSource } from "./bytes.ts";
import { KIB } from "./units.ts";

/** Scripts write a few kilobytes at a time; the reader is woken only for a batch. */
const BATCH_BYTES = 256 * KIB;
/** A full-sized buffer for each of many small tasks would keep the garbage collector busy. */
const FIRST_BYTES = 16 * KIB;
/**
 * A script that does not buffer writes a line at a time, and waking for each costs both sides more than the line.
 * After so many crumbs, the pipe is left to fill for a moment after each.
 */
const CRUMB_BYTES = 2 * KIB;
const CRUMBS_BEFORE_NAPS = 64;
const NAP_MS = 2;
/** A script that fills its pipe during a nap has had to wait, so naps stop for long. */
const FULL_PIPE_BYTES = 48 * KIB;
const CRUMBS_AFTER_FULL_PIPE = 20_000;

/** Turns what a stream pushes into something to read. The stream waits while a batch is unread. */
export class StreamSource implements ByteSource {
  readonly #stream: Readable;
  #buffer = Buffer.allocUnsafeSlow(FIRST_BYTES);
  #start = 0;
  #end = 0;
  #crumbsLeft = CRUMBS_BEFORE_NAPS;
  #hasEnded = false;
  #failure: Error | undefined;
  #wake: (() => void) | undefined;

  constructor(stream: Readable) {
    this.#stream = stream;
    const end = (error?: Error): void => {
      this.#hasEnded = true;
      this.#failure ??= error;
      this.#wake?.();
    };
    stream.on("end", end).on("error", end);
    stream.on("close", () =>
      end(this.#hasEnded ? undefined : new Error("A stream was closed before its end.")),
    );
    stream.on("data", (chunk: Buffer) => this.push(chunk) || stream.pause());
  }

  /** Copies the chunk, and says whether more is welcome. For a socket that reads without `data` events. */
  push(chunk: Uint8Array): boolean {
    const needed = this.#end + chunk.length;
    if (needed > this.#buffer.length)
      this.#buffer = Buffer.concat([this.#buffer], Math.max(needed, 2 * BATCH_BYTES));
    this.#buffer.set(chunk, this.#end);
    this.#end = needed;
    if (chunk.length >= FULL_PIPE_BYTES) this.#crumbsLeft = CRUMBS_AFTER_FULL_PIPE;
    if (needed >= BATCH_BYTES) this.#wake?.();
    else if (chunk.length >= CRUMB_BYTES || this.#crumbsLeft-- > 0) return true;
    else setTimeout(() => this.#end < BATCH_BYTES && this.#stream.resume(), NAP_MS);
    return false;
  }

  async read(space: () => Uint8Array): Promise<number> {
    if (!this.#hasEnded && this.#end < BATCH_BYTES)
      await new Promise<void>((resolve) => (this.#wake = resolve));
    if (this.#failure) throw this.#failure;
    const count = this.#buffer.copy(space(), 0, this.#start, this.#end);
    this.#start += count;
    if (this.#start === this.#end) {
      this.#start = this.#end = 0;
      this.#stream.resume();
    }
    return count;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#stream.destroy();
  }
}
