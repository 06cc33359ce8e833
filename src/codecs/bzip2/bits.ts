// A bzip2 stream is "BZh" and a digit, then blocks and an end mark with no regard for byte boundaries.
// Each of those starts with 48 magic bits and a 32-bit checksum.

export const BLOCK_MAGIC = 0x314159265359;
export const END_MAGIC = 0x177245385090;
export const STREAM_HEADER_BYTES = 4;
export const MARK_BITS = 80;

/** The checksum of a stream, after one more block. */
export function combineChecksums(stream: number, block: number): number {
  return (((stream << 1) | (stream >>> 31)) ^ block) >>> 0;
}

/** Reads bits, highest first. Past the end they are zeros. */
export class BitReader {
  readonly bytes: Uint8Array;
  /** In bits. */
  at: number;

  /** `bytes` must be shorter than 256 MiB. */
  constructor(bytes: Uint8Array, at: number) {
    this.bytes = bytes;
    this.at = at;
  }

  get hasOverrun(): boolean {
    return this.at > 8 * this.bytes.length;
  }

  /** The next 1 to 24 bits. */
  peek(count: number): number {
    const { bytes } = this;
    const i = this.at >> 3;
    const word = (bytes[i]! << 24) | (bytes[i + 1]! << 16) | (bytes[i + 2]! << 8) | bytes[i + 3]!;
    return (word << (this.at & 7)) >>> (32 - count);
  }

  read(count: number): number {
    const value = this.peek(count);
    this.at += count;
    return value;
  }

  /** 25 to 48 bits. */
  readWide(count: number): number {
    return this.read(count - 24) * 2 ** 24 + this.read(24);
  }
}
