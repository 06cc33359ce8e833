import { HowdahError } from "../../base/errors.ts";
import { MIB } from "../../base/units.ts";
import type { Decoding, Input } from "../block-codec.ts";
import { cutShort, damaged } from "../errors.ts";
import { BLOCK_MAGIC, BitReader, END_MAGIC, STREAM_HEADER_BYTES, combineChecksums } from "./bits.ts";
import { decodeBlock } from "./block.ts";

/** 900,000 codes of at most 20 bits, and their tables. */
const MAX_BLOCK_BYTES = 2.25 * MIB;
const MAGIC_BYTES = 7;
/** Data matches the magic by chance about once in 35 TB. */
const MAX_FALSE_STARTS = 3;

/**
 * Decodes every stream to the input's end: from a file's start, or else from the first block found.
 * `wrap` is called while `input.at` is still at the block's first byte.
 */
export function* decodeBlocks<Output>(
  input: Input,
  isFileStart: boolean,
  wrap: (bytes: Buffer) => Output,
): Decoding<Output> {
  /** Where the next mark starts in the byte at `input.at`; undefined between streams. */
  let bit = isFileStart ? undefined : yield* findBlock(input, 0);
  /** Unknown for a stream that was entered in the middle. */
  let streamChecksum: number | undefined;
  let falseStartsLeft = isFileStart ? 0 : MAX_FALSE_STARTS;
  while (yield 1) {
    if (bit === undefined) {
      if (!(yield STREAM_HEADER_BYTES)) throw cutShort("bzip2");
      const header = input.bytes.toString("latin1", input.at, (input.at += STREAM_HEADER_BYTES));
      if (!/^BZh[1-9]$/.test(header)) throw damaged("bzip2", "a stream does not start with BZh");
      bit = streamChecksum = 0;
    }
    yield MAX_BLOCK_BYTES;
    const bits: BitReader = new BitReader(input.bytes.subarray(input.at, input.at + MAX_BLOCK_BYTES), bit);
    const magic = bits.readWide(48);
    const checksum = bits.readWide(32);
    if (bits.hasOverrun) throw cutShort("bzip2");
    if (magic === END_MAGIC) {
      if ((streamChecksum ?? checksum) !== checksum) throw damaged("bzip2", "a stream's checksum is wrong");
      input.at += Math.ceil(bits.at / 8);
      bit = undefined;
      continue;
    }
    if (magic !== BLOCK_MAGIC) throw damaged("bzip2", "a block does not start with its mark");
    let bytes: Buffer;
    try {
      bytes = decodeBlock(bits, checksum);
    } catch (error) {
      if (!(error instanceof HowdahError)) throw error;
      if (bits.hasOverrun) throw cutShort("bzip2");
      if (falseStartsLeft-- === 0) throw error;
      // If this was a real block, the split before this one fails on it when it finishes its last line.
      bit = yield* findBlock(input, bit + 1);
      continue;
    }
    falseStartsLeft = 0;
    if (streamChecksum !== undefined) streamChecksum = combineChecksums(streamChecksum, checksum);
    yield wrap(bytes);
    input.at += bits.at >> 3;
    bit = bits.at & 7;
  }
  if (bit !== undefined) throw cutShort("bzip2");
}

/** By the value of a mark's second byte: how many bits into its first byte the mark starts. */
const SHIFTS = new Map(Array.from({ length: 8 }, (_, shift) => [(0x3141 >> shift) & 255, shift]));

/** Moves to the byte in which the next block's magic starts, and says at which bit; or to the end. */
function* findBlock(input: Input, firstBit: number): Generator<number, number | undefined, boolean> {
  let minShift = firstBit;
  while (yield MAGIC_BYTES) {
    const { bytes } = input;
    for (; input.at + MAGIC_BYTES <= bytes.length; input.at++, minShift = 0) {
      const shift = SHIFTS.get(bytes[input.at + 1]!) ?? -1;
      if (shift >= minShift && new BitReader(bytes.subarray(input.at), shift).readWide(48) === BLOCK_MAGIC)
        return shift;
    }
  }
  input.at = input.bytes.length;
  return undefined;
}
