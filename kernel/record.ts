// A record is a header, a key and a value. The key may start with hidden bytes, which take part in
// sorting and are left out of text.
//
//   short header: u8 key length (below 255), u8 hidden length, u16 value length
//   long header:  255 and three unused bytes, then the same three lengths as u32
const LONG: u32 = 255;
export const LONG_HEADER_BYTES: u32 = 16;

function isLong(record: usize): bool {
  return load<u8>(record) == LONG;
}

export function keyStart(record: usize): usize {
  return record + (isLong(record) ? LONG_HEADER_BYTES : 4);
}

/** Hidden bytes included. */
export function keyLength(record: usize): u32 {
  return isLong(record) ? load<u32>(record, 4) : load<u8>(record);
}

export function hiddenLength(record: usize): u32 {
  return isLong(record) ? load<u32>(record, 8) : load<u8>(record, 1);
}

export function valueLength(record: usize): u32 {
  return isLong(record) ? load<u32>(record, 12) : load<u16>(record, 2);
}

export function recordBytes(record: usize): u32 {
  if (isLong(record)) return LONG_HEADER_BYTES + load<u32>(record, 4) + load<u32>(record, 12);
  return 4 + <u32>load<u8>(record) + <u32>load<u16>(record, 2);
}

/** The bytes of the visible key and the value. */
export function plainBytes(record: usize): u32 {
  if (isLong(record)) return load<u32>(record, 4) - load<u32>(record, 8) + load<u32>(record, 12);
  return <u32>load<u8>(record) - <u32>load<u8>(record, 1) + <u32>load<u16>(record, 2);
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
