import { jobError } from "../base/errors.ts";
import { MIB } from "../base/units.ts";
import { type Decoding, type Input, blockCodec } from "./block-codec.ts";
import type { Codec } from "./codec.ts";
import { cutShort, damaged, tooLarge } from "./errors.ts";

/** Hadoop's own limit is a setting, 256 KiB by default. */
const MAX_CHUNK_BYTES = 64 * MIB;
/** Neither snappy nor lz4 gets more out of a compressed byte. */
const MAX_RATIO = 255;

export interface RawFormat {
  readonly name: string;
  /** The most that Hadoop's default buffer takes. */
  readonly blockBytes: number;
  /** How a file in the format's own framing, which Hadoop does not use, starts. */
  readonly foreignMagic: number;
  readonly compress: (plain: Uint8Array) => Uint8Array;
  /** The number of bytes written to `out`, or -1 if the chunk is malformed or does not fit. */
  readonly expand: (chunk: Buffer, out: Buffer) => number;
}

/**
 * The framing of Hadoop's BlockCompressorStream: each block is its plain length, then chunks, each after
 * its compressed length, until the plain length is reached.
 */
export function framedCodec(format: RawFormat): Codec {
  return blockCodec({
    ...format,
    decode: (input) => decodeBlocks(input, format),
    newEncoder() {
      let isEmpty = true;
      return {
        add(block) {
          isEmpty = false;
          const chunk = format.compress(block);
          const framed = Buffer.allocUnsafe(8 + chunk.length);
          framed.writeInt32BE(block.length);
          framed.set(chunk, framed.writeInt32BE(chunk.length, 4));
          return framed;
        },
        // Hadoop writes nothing as one block of length 0.
        end: () => Buffer.alloc(isEmpty ? 4 : 0),
      };
    },
  });
}

function* decodeBlocks(input: Input, { name, foreignMagic, expand }: RawFormat): Decoding {
  const takeLength = (): number => input.bytes.readInt32BE((input.at += 4) - 4);
  let out = Buffer.allocUnsafe(0);
  while (yield 1) {
    if (!(yield 4)) throw cutShort(name);
    let left = takeLength();
    if (left === foreignMagic) {
      throw jobError(
        `The data is in ${name}'s own frame format, but Hadoop's ${name} files have a different one.`,
        "Decompress it with the tool that wrote it, or use gzip, bzip2 or zstd.",
      );
    }
    if (left < 0) throw damaged(name, "a block has a negative length");
    while (left > 0) {
      if (!(yield 4)) throw cutShort(name);
      const length = takeLength();
      if (length <= 0 || length > 2 * left + 32) throw damaged(name, "a chunk has an impossible length");
      if (length > MAX_CHUNK_BYTES) throw tooLarge(name, MAX_CHUNK_BYTES);
      if (!(yield length)) throw cutShort(name);
      const room = Math.min(left, MAX_RATIO * length, MAX_CHUNK_BYTES);
      if (out.length < room) out = Buffer.allocUnsafe(room);
      const count = expand(input.bytes.subarray(input.at, (input.at += length)), out.subarray(0, room));
      if (count <= 0) throw damaged(name, "a chunk cannot be decoded");
      left -= count;
      yield out.subarray(0, count);
    }
  }
}

/** Below this, a loop is faster than a call into the runtime. */
const SHORT_COPY_BYTES = 48;

export function copyLiteral(
  from: Uint8Array,
  at: number,
  to: Uint8Array,
  toAt: number,
  length: number,
): void {
  if (length > SHORT_COPY_BYTES) to.set(from.subarray(at, at + length), toAt);
  else for (let i = 0; i < length; i++) to[toAt + i] = from[at + i]!;
}

/** Repeats earlier output, which may overlap the copy. False if the copy reaches outside `out`. */
export function copyMatch(out: Uint8Array, at: number, distance: number, length: number): boolean {
  if (distance === 0 || distance > at || at + length > out.length) return false;
  if (length > SHORT_COPY_BYTES && distance >= length)
    out.copyWithin(at, at - distance, at - distance + length);
  else for (let i = at; i < at + length; i++) out[i] = out[i - distance]!;
  return true;
}
