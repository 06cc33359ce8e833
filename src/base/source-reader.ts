import type { ByteSource } from "./bytes.ts";
import { KIB } from "./units.ts";

/** A source read ahead, for parsers. Bytes once read are never overwritten, so views of them may be kept. */
export class SourceReader {
  readonly #source: ByteSource;
  readonly #chunkBytes: number;
  #store = Buffer.alloc(0);
  #offset: number;
  /** What is at hand. Only `has` replaces it. */
  bytes = this.#store;
  /** The first unused byte of `bytes`. Parsers move it on. */
  at = 0;

  /** `offset` is the position of the source's first byte. */
  constructor(source: ByteSource, offset = 0, chunkBytes = 256 * KIB) {
    this.#source = source;
    this.#offset = offset;
    this.#chunkBytes = chunkBytes;
  }

  get position(): number {
    return this.#offset + this.at;
  }

  get available(): number {
    return this.bytes.length - this.at;
  }

  /** Reads until `count` unused bytes are at hand; false if the source ends first. */
  async has(count: number): Promise<boolean> {
    while (this.available < count) {
      if (this.bytes.length === this.#store.length) {
        // Memory follows the bytes that arrive, not `count`, which damaged data can make huge.
        const kept = this.available;
        this.#store = Buffer.allocUnsafeSlow(2 * kept + this.#chunkBytes);
        this.bytes.copy(this.#store, 0, this.at);
        this.bytes = this.#store.subarray(0, kept);
        this.#offset += this.at;
        this.at = 0;
      }
      const added = await this.#source.read(() => this.#store.subarray(this.bytes.length));
      if (added === 0) return false;
      this.bytes = this.#store.subarray(0, this.bytes.length + added);
    }
    return true;
  }

  /** Uses up bytes that are at hand. */
  take(count: number): Buffer {
    this.at += count;
    return this.bytes.subarray(this.at - count, this.at);
  }
}
