// A record is a header, a key and a value. The key may start with hidden bytes, which take part in
// sorting and are left out of text.
//
//   short header: u8 key length (below 255), u8 hidden length, u16 value length
//   long header:  255, u24 repeats, then the same three lengths as u32
//
// A record with repeats stands for that many more of itself. Such records live only between repeats.ts,
// which makes them of short ones, and the merge, which expands them.
//
// The accessors take the header's first word beside its address: V8 would load it again for each.
import { copy } from "./bytes";

const LONG: u32 = 255;
export const SHORT_HEADER_BYTES: u32 = 4;
export const LONG_HEADER_BYTES: u32 = 16;

export function headOf(record: usize): u32 {
  return load<u32>(record);
}

function isLong(head: u32): bool {
  return (head & 255) == LONG;
}

/** Of several heads ORed together: true only if none is long or hides bytes. */
export function areShortAndVisible(heads: u32): bool {
  return (heads & 0xffff) < LONG;
}

export function keyStart(record: usize, head: u32): usize {
  if (isLong(head)) return record + LONG_HEADER_BYTES;
  return record + SHORT_HEADER_BYTES;
}

/** Hidden bytes included. */
export function keyLength(record: usize, head: u32): u32 {
  return isLong(head) ? load<u32>(record, 4) : head & 255;
}

export function hiddenLength(record: usize, head: u32): u32 {
  return isLong(head) ? load<u32>(record, 8) : (head >> 8) & 255;
}

export function valueLength(record: usize, head: u32): u32 {
  return isLong(head) ? load<u32>(record, 12) : head >> 16;
}

export function recordBytes(record: usize, head: u32): u32 {
  if (isLong(head)) return LONG_HEADER_BYTES + load<u32>(record, 4) + load<u32>(record, 12);
  return SHORT_HEADER_BYTES + (head & 255) + (head >> 16);
}

/** The bytes of the visible key and the value. */
export function plainBytes(record: usize, head: u32): u32 {
  if (isLong(head)) return load<u32>(record, 4) - load<u32>(record, 8) + load<u32>(record, 12);
  return (head & 255) - ((head >> 8) & 255) + (head >> 16);
}

export function repeatsOf(head: u32): u32 {
  return isLong(head) ? head >> 8 : 0;
}

/** The size of a record with repeats once `expand` has written it. */
export function expandedBytes(record: usize, head: u32): u32 {
  return (repeatsOf(head) + 1) * (recordBytes(record, head) - LONG_HEADER_BYTES + SHORT_HEADER_BYTES);
}

/** Writes a short record as one with repeats. Returns the end. */
export function writeRepeated(to: usize, record: usize, repeats: u32): usize {
  const head = headOf(record);
  store<u32>(to, LONG | (repeats << 8));
  store<u32>(to, keyLength(record, head), 4);
  store<u32>(to, hiddenLength(record, head), 8);
  store<u32>(to, valueLength(record, head), 12);
  return copy(
    to + LONG_HEADER_BYTES,
    record + SHORT_HEADER_BYTES,
    recordBytes(record, head) - SHORT_HEADER_BYTES,
  );
}

/** Writes the short records that one with repeats stands for. Returns the end. */
export function expand(out: usize, record: usize, head: u32): usize {
  const shortHead =
    keyLength(record, head) | (hiddenLength(record, head) << 8) | (valueLength(record, head) << 16);
  const content = recordBytes(record, head) - LONG_HEADER_BYTES;
  let to = out;
  for (let left = repeatsOf(head) + 1; left > 0; left--) {
    store<u32>(to, shortHead);
    to = copy(to + SHORT_HEADER_BYTES, record + LONG_HEADER_BYTES, content);
  }
  return to;
}

export function fitsShortHeader(key: u32, value: u32): bool {
  return key < LONG && value <= 0xffff;
}

/** Returns where the key goes. */
export function writeHeader(record: usize, key: u32, hidden: u32, value: u32): usize {
  if (fitsShortHeader(key, value)) {
    store<u32>(record, key | (hidden << 8) | (value << 16));
    return record + SHORT_HEADER_BYTES;
  }
  store<u32>(record, LONG);
  store<u32>(record, key, 4);
  store<u32>(record, hidden, 8);
  store<u32>(record, value, 12);
  return record + LONG_HEADER_BYTES;
}
