/** A ring that bytes pass through, so that the last of them can be looked at afterwards. */
export class RecentBytes {
  readonly #ring: Buffer;
  #total = 0;

  constructor(capacity: number) {
    this.#ring = Buffer.allocUnsafeSlow(capacity);
  }

  /** Nothing has been overwritten yet. */
  get isWhole(): boolean {
    return this.#total <= this.#ring.length;
  }

  /** Copies as much of the range as fits in one piece, and returns the copy. */
  take(bytes: Buffer, start: number, end: number): Buffer {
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
