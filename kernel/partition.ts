// Which partition a key belongs to. src/shuffle/partitioner.ts describes the kinds and their tables.
import { commonPrefix, precedes } from "./bytes";
import { ABSENT, SPEC_BYTES, firstSpec, specEnd, specStart, specsEnd } from "./key-fields";

const KEY_BYTES: u32 = 0;
const DECIMAL: u32 = 1;
const HIDDEN_BYTES: u32 = 3;
const GIVEN: u32 = 4;
const CUTS: u32 = 5;

/** 31^0 to 31^16, wrapped to 32 bits. */
const POWERS: usize = memory.data<u32>([
  1, 31, 961, 29791, 923521, 28629151, 887503681, 1742810335, 2487512833, 4098453791, 2498015937, 129082719,
  4001564289, 3789408671, 1507551809, 3784433119, 1353309697,
]);

/** A number whose low 31 bits, modulo the partitions, choose one. `scratch` holds the key three times. */
export function hashKey(kind: u32, key: usize, length: u32, hidden: u32, table: usize, scratch: usize): u32 {
  if (kind == KEY_BYTES) return hashBytes(1, key + hidden, length - hidden);
  if (kind == HIDDEN_BYTES) return scramble(hashBytes(1, key, hidden));
  if (kind == GIVEN) return bswap(load<u32>(key));
  if (kind == CUTS) return cutsUpTo(table, key, length);
  if (kind == DECIMAL) return lowBitsOfDecimal(key + hidden, length - hidden);
  return hashAsString(key + hidden, length - hidden, table, scratch);
}

/** Hadoop's hash alone would send all even numbers to one of two partitions. */
function scramble(hash: u32): u32 {
  const once = (hash ^ (hash >> 16)) * 0x85ebca6b;
  const twice = (once ^ (once >> 13)) * 0xc2b2ae35;
  return twice ^ (twice >> 16);
}

function cutsUpTo(table: usize, key: usize, length: u32): u32 {
  let low: u32 = 0;
  let high = load<u32>(table);
  while (low < high) {
    const middle = (low + high) >> 1;
    const cut: usize = load<u32>(table + (middle << 2), 4);
    const cutLength = load<u32>(table + (middle << 2), 8) - <u32>cut;
    if (precedes(key, length, cut, cutLength, commonPrefix(key, cut, min(length, cutLength)))) high = middle;
    else low = middle + 1;
  }
  return low;
}

function hashAsString(key: usize, length: u32, table: usize, scratch: usize): u32 {
  const hasSpecs = firstSpec(table) < specsEnd(table);
  if (isAscii(key, length)) return hasSpecs ? hashFields(table, key, length) : hashBytes(0, key, length);
  // KeyFieldBasedPartitioner passes the key through a Java string.
  const repaired = repairUtf8(scratch, key, length);
  return hasSpecs ? hashFields(table, scratch, repaired) : hashUtf16(scratch, repaired);
}

/** `hash = 31 * hash + byte` over signed bytes, 16 at a time. */
function hashBytes(seed: u32, from: usize, length: u32): u32 {
  const head = length & 15;
  const lanes = i8x16(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
  const headBytes = v128.and(v128.load(from + head - 16), i8x16.lt_s(lanes, i8x16.splat(<i8>head)));
  let hash = seed * load<u32>(POWERS + (head << 2)) + hashVector(headBytes);
  for (let at = head; at < length; at += 16) {
    hash = hash * load<u32>(POWERS, 64) + hashVector(v128.load(from + at));
  }
  return hash;
}

function hashVector(bytes: v128): u32 {
  const pair = i16x8(31, 1, 31, 1, 31, 1, 31, 1);
  const early = i32x4.dot_i16x8_s(i16x8.extend_low_i8x16_s(bytes), pair);
  const late = i32x4.dot_i16x8_s(i16x8.extend_high_i8x16_s(bytes), pair);
  const sums = i32x4.add(
    i32x4.mul(early, i32x4(1507551809, <i32>4001564289, <i32>2498015937, <i32>2487512833)),
    i32x4.mul(late, i32x4(887503681, 923521, 961, 1)),
  );
  const halves = i32x4.add(sums, i32x4.shuffle(sums, sums, 2, 3, 0, 1));
  return i32x4.extract_lane(halves, 0) + i32x4.extract_lane(halves, 1);
}

function hashFields(table: usize, key: usize, length: u32): u32 {
  let hash: u32 = 0;
  for (let spec = firstSpec(table); spec < specsEnd(table); spec += SPEC_BYTES) {
    const start = specStart(table, spec, key, length);
    if (start == ABSENT) continue;
    hash = hashBytes(hash, key + start, max(specEnd(table, spec, key, length) - start, 0));
  }
  return hash;
}

function lowBitsOfDecimal(digits: usize, length: u32): u32 {
  let value: u32 = 0;
  for (let at: u32 = 0; at < length; at++) value = value * 10 + <u32>load<u8>(digits + at) - 48;
  return value;
}

function isAscii(from: usize, length: u32): bool {
  for (let at: u32 = 0; at < length; at += 16) {
    const high = i8x16.bitmask(v128.load(from + at));
    if (high) return at + ctz(high) >= length;
  }
  return true;
}

function sequenceLength(lead: u32): u32 {
  return lead < 0xc2 || lead > 0xf4 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
}

/** Copies text with U+FFFD for each sequence that Java's decoder rejects. Returns the new length. */
function repairUtf8(out: usize, from: usize, length: u32): u32 {
  const end = from + length;
  let to = out;
  for (let at = from; at < end;) {
    const lead: u32 = load<u8>(at);
    const wanted = sequenceLength(lead);
    let lowest: u32 = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    let highest: u32 = lead == 0xf4 ? 0x8f : 0xbf;
    let taken: u32 = 1;
    for (; taken < wanted && at + taken < end; taken++) {
      const next: u32 = load<u8>(at + taken);
      if (next < lowest || next > highest) break;
      lowest = 0x80;
      highest = 0xbf;
    }
    // Java takes an encoded surrogate as one bad sequence, where the WHATWG decoder sees three.
    const isSurrogate = lead == 0xed && load<u8>(at, 1) >= 0xa0;
    const isValid = lead < 0x80 || (wanted > 1 && taken == wanted && !isSurrogate);
    store<u32>(to, isValid ? load<u32>(at) : 0xbdbfef);
    to += isValid ? taken : 3;
    at += taken;
  }
  return <u32>(to - out);
}

/** Java's `String.hashCode` of valid UTF-8. */
function hashUtf16(from: usize, length: u32): u32 {
  let hash: u32 = 0;
  for (let at = from; at < from + length;) {
    let point: u32 = load<u8>(at++);
    const bytes = sequenceLength(point);
    if (bytes > 1) point &= 0x7f >> bytes;
    for (let taken: u32 = 1; taken < bytes; taken++) point = (point << 6) | (load<u8>(at++) & 0x3f);
    if (point > 0xffff) {
      hash = hash * 31 + 0xd7c0 + (point >> 10);
      point = 0xdc00 + (point & 0x3ff);
    }
    hash = hash * 31 + point;
  }
  return hash;
}
