// Decodes one bzip2 block. Of the libraries, libbzip2-wasm stops at 10 MB of output where a block may hold
// 45, wasm-bz2 does not bundle into one file, and seek-bzip is several times slower.
import { damaged } from "../errors.ts";
import type { BitReader } from "./bits.ts";
import { HuffmanCode } from "./huffman.ts";
import { derandomise } from "./randomised.ts";

const MAX_BLOCK_SYMBOLS = 900_000;
const MAX_CODES = 6;
const SYMBOLS_PER_SELECTOR = 50;
/** After this many equal bytes comes a count of further ones. */
const RUN_BYTES = 4;

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte << 24;
  for (let i = 0; i < 8; i++) crc = crc < 0 ? (crc << 1) ^ 0x04c11db7 : crc << 1;
  return crc;
});

// Shared by all blocks, as each is decoded without a pause.
const codes = Array.from({ length: MAX_CODES }, () => new HuffmanCode());
const column = new Uint8Array(MAX_BLOCK_SYMBOLS);
const links = new Int32Array(MAX_BLOCK_SYMBOLS);
const byteCounts = new Int32Array(256);

/** Reads from after the block's mark to its end. */
export function decodeBlock(bits: BitReader, checksum: number): Buffer {
  const isRandomised = bits.read(1) === 1;
  const origin = bits.read(24);
  const alphabet = readAlphabet(bits);
  const codeCount = bits.read(3);
  if (alphabet.length === 0 || codeCount < 2 || codeCount > MAX_CODES) throw malformed();
  const selectors = readSelectors(bits, codeCount);
  for (const code of codes.slice(0, codeCount)) code.load(bits, alphabet.length + 2);
  const length = readColumn(bits, selectors, alphabet);
  if (bits.hasOverrun || origin >= length) throw malformed();

  const runs = unsort(length, origin);
  if (isRandomised) derandomise(runs);
  const plain = expandRuns(runs);
  if (checksumOf(plain) !== checksum) throw damaged("bzip2", "a block's checksum is wrong");
  return plain;
}

function malformed(): Error {
  return damaged("bzip2", "a block cannot be decoded");
}

/** The byte values that occur, stored as a bitmap of 16 bitmaps. */
function readAlphabet(bits: BitReader): Uint8Array {
  const used: number[] = [];
  const rows = bits.read(16);
  for (let row = 0; row < 16; row++) {
    if ((rows & (0x8000 >> row)) === 0) continue;
    for (let i = 0; i < 16; i++) if (bits.read(1)) used.push(16 * row + i);
  }
  return Uint8Array.from(used);
}

/** Which code each group of symbols uses. */
function readSelectors(bits: BitReader, codeCount: number): Uint8Array {
  const selectors = new Uint8Array(bits.read(15));
  const recent = Uint8Array.of(0, 1, 2, 3, 4, 5);
  for (let i = 0; i < selectors.length; i++) {
    let rank = 0;
    while (bits.read(1)) if (++rank >= codeCount) throw malformed();
    selectors[i] = moveToFront(recent, rank);
  }
  return selectors;
}

function moveToFront(recent: Uint8Array, rank: number): number {
  const value = recent[rank]!;
  if (rank > 32) recent.copyWithin(1, 0, rank);
  else for (let i = rank; i > 0; i--) recent[i] = recent[i - 1]!;
  recent[0] = value;
  return value;
}

/** Fills `column` with the Burrows-Wheeler transform and `byteCounts` with its counts. Returns its length. */
function readColumn(bits: BitReader, selectors: Uint8Array, recent: Uint8Array): number {
  byteCounts.fill(0);
  let length = 0;
  let weight = 1;
  for (const selector of selectors) {
    const code = codes[selector]!;
    for (let i = 0; i < SYMBOLS_PER_SELECTOR; i++) {
      const symbol = code.read(bits);
      if (symbol > recent.length) return length;
      // Symbols 0 and 1 are the digits 1 and 2 of a binary count of repeats, lowest first.
      const isRepeat = symbol < 2;
      const byte = isRepeat ? recent[0]! : moveToFront(recent, symbol - 1);
      const count = isRepeat ? weight << symbol : 1;
      weight = isRepeat ? 2 * weight : 1;
      const end = length + count;
      if (end > MAX_BLOCK_SYMBOLS) throw malformed();
      byteCounts[byte]! += count;
      while (length < end) column[length++] = byte;
    }
  }
  throw malformed();
}

/** Undoes the Burrows-Wheeler transform. The result is a view of `column`. */
function unsort(length: number, origin: number): Uint8Array {
  for (let byte = 0, start = 0; byte < 256; byte++) {
    const count = byteCounts[byte]!;
    byteCounts[byte] = start;
    start += count;
  }
  // A link holds a row's first byte and the next row, so each step costs one cache miss.
  for (let row = 0; row < length; row++) {
    const byte = column[row]!;
    links[byteCounts[byte]!++] = (row << 8) | byte;
  }
  for (let i = 0, row = origin; i < length; i++) {
    const link = links[row]!;
    column[i] = link;
    row = link >> 8;
  }
  return column.subarray(0, length);
}

function expandRuns(runs: Uint8Array): Buffer {
  let out = Buffer.allocUnsafe(runs.length + (runs.length >> 2));
  let written = 0;
  for (let i = 0, previous = -1, equal = 0; i < runs.length; i++) {
    const byte = runs[i]!;
    if (equal === RUN_BYTES) {
      const needed = written + byte + runs.length - i;
      if (needed > out.length) out = Buffer.concat([out], 2 * needed);
      for (const end = written + byte; written < end;) out[written++] = previous;
      equal = 0;
    } else {
      equal = byte === previous ? equal + 1 : 1;
      out[written++] = previous = byte;
    }
  }
  return out.subarray(0, written);
}

function checksumOf(bytes: Uint8Array): number {
  let crc = -1;
  for (let i = 0; i < bytes.length; i++) crc = (crc << 8) ^ CRC_TABLE[(crc >>> 24) ^ bytes[i]!]!;
  return ~crc >>> 0;
}
