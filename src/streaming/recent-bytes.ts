import { KIB } from "../base/units.ts";

/** A full-sized ring for each of many small tasks would keep the garbage collector busy. */
const FIRST_BYTES = 16 * KIB;

/** A ring that bytes pass through, so that the last of them can be looked at afterwards. */
export class RecentBytes {
  readonly #capacity: number;
  #ring: Buffer;
  #total = 0;

  constructor(capacity: number) {
    this.#capacity = capacity;
    this.#ring = Buffer.allocUnsafeSlow(Math.min(capacity, FIRST_BYTES));
  }

  /** Nothing has been overwritten yet. */
  get isWhole(): boolean {
    return this.#total <= this.#ring.length;
  }

  /** Copies as much of the range as fits in one piece, and returns the copy. */
  take(bytes: Buffer, start: number, end: number): Buffer {
    if (this.#total + end - start > this.#ring.length && this.#ring.length < this.#capacity)
      this.#ring = Buffer.concat([this.#ring], this.#capacity);
    const at = this.#total % this.#ring.length;
    const length = bytes.copy(this.#ring, at, start, end);
    this.#total += length;
    return this.#ring.subarray(at, at + length);
  }

  /** Oldest first. */
  bytes(): Buffer {
    if (this.isWhole) return this.#ring.subarray(0, this.#total);
    const at = this.#total % this.#ring.length;
    return Buffer.concat([this.#ring.subarray(at), this.#ring.subarray(0, at)]);
  }
}
