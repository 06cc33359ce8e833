import type { Readable } from "node:stream";
import type { ByteSource } from "./bytes.ts";
import { KIB } from "./units.ts";

/** Scripts write a few kilobytes at a time; the reader is woken only for a batch. */
const BATCH_BYTES = 256 * KIB;

/** Turns what a stream pushes into something to read. The stream waits while a batch is unread. */
export class StreamSource implements ByteSource {
  readonly #stream: Readable;
  #buffer = Buffer.allocUnsafeSlow(2 * BATCH_BYTES);
  #start = 0;
  #end = 0;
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
    if (needed > this.#buffer.length) this.#buffer = Buffer.concat([this.#buffer], needed);
    this.#buffer.set(chunk, this.#end);
    this.#end = needed;
    if (needed < BATCH_BYTES) return true;
    this.#wake?.();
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
