// A record is a header, a key and a value. The key may start with hidden bytes, which take part in
// sorting and are left out of text.
//
//   short header: u8 key length (below 255), u8 hidden length, u16 value length
//   long header:  255 and three unused bytes, then the same three lengths as u32
//
// The accessors take the header's first word beside its address: V8 would load it again for each.
const LONG: u32 = 255;
export const LONG_HEADER_BYTES: u32 = 16;

export function headOf(record: usize): u32 {
  return load<u32>(record);
}

function isLong(head: u32): bool {
  return (head & 255) == LONG;
}

export function keyStart(record: usize, head: u32): usize {
  if (isLong(head)) return record + LONG_HEADER_BYTES;
  return record + 4;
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
  return 4 + (head & 255) + (head >> 16);
}

/** The bytes of the visible key and the value. */
export function plainBytes(record: usize, head: u32): u32 {
  if (isLong(head)) return load<u32>(record, 4) - load<u32>(record, 8) + load<u32>(record, 12);
  return (head & 255) - ((head >> 8) & 255) + (head >> 16);
}

/** Returns where the key goes. */
export function writeHeader(record: usize, key: u32, hidden: u32, value: u32): usize {
  if (key < LONG && value <= 0xffff) {
    store<u32>(record, key | (hidden << 8) | (value << 16));
    return record + 4;
  }
  store<u32>(record, LONG);
  store<u32>(record, key, 4);
  store<u32>(record, hidden, 8);
  store<u32>(record, value, 12);
  return record + LONG_HEADER_BYTES;
}
