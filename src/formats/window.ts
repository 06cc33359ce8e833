import { jobError } from "../base/errors.ts";
import { MIB } from "../base/units.ts";
import { type Kernel, Region } from "../wasm/kernel.ts";
import { BATCH_BYTES, MAX_RECORD_BYTES, type Span } from "../wasm/records.ts";

/** Outgrown windows stay resident, so grow in few steps. */
const GROWTH = 16;

/** Kernel memory that input is read into. It holds an unfinished record until the rest arrives. */
export class Window implements Span, Disposable {
  readonly #kernel: Kernel;
  readonly #region: Region;
  length = 0;

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
    this.#region = new Region(kernel, BATCH_BYTES);
  }

  get start(): number {
    return this.#region.start;
  }

  get end(): number {
    return this.start + this.length;
  }

  /** Makes room after the content, and returns a way to get at that room. */
  makeRoom(wanted = 0): () => Uint8Array {
    if (this.length > MAX_RECORD_BYTES) {
      throw jobError(
        `A record is longer than the limit of ${MAX_RECORD_BYTES / MIB} MiB.`,
        "Check that the data is text with line ends, or set textinputformat.record.delimiter.",
      );
    }
    const region = this.#region;
    if (2 * this.length > region.capacity && region.capacity <= MAX_RECORD_BYTES) {
      region.reserve(Math.min(GROWTH * region.capacity, 2 * MAX_RECORD_BYTES), this.length);
    }
    const bytes = Math.max(wanted, BATCH_BYTES);
    return () => this.#kernel.bytes.subarray(this.end, Math.min(this.end + bytes, region.end));
  }

  /** Drops everything before an address. */
  consume(upTo: number): void {
    this.#kernel.bytes.copyWithin(this.start, upTo, this.end);
    this.length = this.end - upTo;
  }

  [Symbol.dispose](): void {
    this.#region[Symbol.dispose]();
  }
}
