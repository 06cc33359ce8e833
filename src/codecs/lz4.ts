// The LZ4 block format. Native libraries cannot be bundled, and lz4js checks no bounds and lets a match
// start closer to the end of a block than the format allows.
import { copyLiteral, copyMatch, framedCodec } from "./framing.ts";

const MIN_MATCH = 4;
const MAX_DISTANCE = 65_535;
/** A block ends in at least this many literals, */
const LAST_LITERALS = 5;
/** and no match starts within this many bytes of its end. */
const LAST_MATCH_GAP = 12;
const MAX_HASH_BITS = 14;
/** In a token, this says that more bytes of the length follow. */
const LONG = 15;

export const lz4 = framedCodec({
  name: "lz4",
  blockBytes: 261_100,
  foreignMagic: 0x04224d18,
  compress,
  expand,
});

const lastSeen = new Int32Array(1 << MAX_HASH_BITS);

function compress(plain: Uint8Array): Uint8Array {
  const out = Buffer.allocUnsafe(plain.length + Math.ceil(plain.length / 255) + 16);
  const words = new DataView(plain.buffer, plain.byteOffset, plain.length);
  const hashBits = Math.min(32 - Math.clz32(plain.length), MAX_HASH_BITS);
  lastSeen.fill(0, 0, 1 << hashBits);
  let written = 0;
  let literalsStart = 0;
  for (let at = 1, misses = 0; at <= plain.length - LAST_MATCH_GAP;) {
    const word = words.getInt32(at, true);
    const slot = Math.imul(word, 0x9e3779b1) >>> (32 - hashBits);
    const distance = at - lastSeen[slot]!;
    lastSeen[slot] = at;
    if (distance > MAX_DISTANCE || words.getInt32(at - distance, true) !== word) {
      // Steps grow while nothing matches, so data that does not compress is passed quickly.
      at += 1 + (misses++ >> 6);
      continue;
    }
    let end = at + MIN_MATCH;
    while (end < plain.length - LAST_LITERALS && plain[end] === plain[end - distance]) end++;
    const length = end - at - MIN_MATCH;
    written = writeLiterals(out, written, plain, literalsStart, at - literalsStart, length);
    out[written] = distance;
    out[written + 1] = distance >> 8;
    written = writeLongLength(out, written + 2, length);
    at = literalsStart = end;
    misses = 0;
  }
  return out.subarray(0, writeLiterals(out, written, plain, literalsStart, plain.length - literalsStart, 0));
}

function writeLiterals(
  out: Buffer,
  at: number,
  plain: Uint8Array,
  start: number,
  count: number,
  matchLength: number,
): number {
  out[at] = (Math.min(count, LONG) << 4) | Math.min(matchLength, LONG);
  const literalsAt = writeLongLength(out, at + 1, count);
  copyLiteral(plain, start, out, literalsAt, count);
  return literalsAt + count;
}

function writeLongLength(out: Buffer, start: number, length: number): number {
  let at = start;
  for (let left = length - LONG; left >= 0; left -= 255) out[at++] = Math.min(left, 255);
  return at;
}

function expand(chunk: Buffer, out: Buffer): number {
  let at = 0;
  let written = 0;
  while (at < chunk.length) {
    const token = chunk[at++]!;
    let count = token >> 4;
    for (let more = count === LONG; more && at < chunk.length; more = chunk[at++] === 255)
      count += chunk[at]!;
    if (at + count > chunk.length || written + count > out.length) return -1;
    copyLiteral(chunk, at, out, written, count);
    at += count;
    written += count;
    if (at === chunk.length) return written;

    if (at + 2 > chunk.length) return -1;
    const distance = chunk[at]! | (chunk[at + 1]! << 8);
    at += 2;
    let length = token & LONG;
    for (let more = length === LONG; more && at < chunk.length; more = chunk[at++] === 255)
      length += chunk[at]!;
    if (!copyMatch(out, written, distance, length + MIN_MATCH)) return -1;
    written += length + MIN_MATCH;
  }
  return -1;
}
