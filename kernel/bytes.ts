export const LF: u8 = 10;
export const CR: u8 = 13;

/** Copies whole vectors, so it may write up to 48 bytes past `to + length`. Returns `to + length`. */
export function copy(to: usize, from: usize, length: u32): usize {
  v128.store(to, v128.load(from));
  for (let at: u32 = 16; at < length; at += 48) {
    v128.store(to + at, v128.load(from + at));
    v128.store(to + at, v128.load(from + at, 16), 16);
    v128.store(to + at, v128.load(from + at, 32), 32);
  }
  return to + length;
}

/** One bit for each of the 16 bytes at `at` that equals the splatted `byte`. */
export function matches(at: usize, byte: v128): u32 {
  return i8x16.bitmask(i8x16.eq(v128.load(at), byte));
}

/** The first `byte` in the range, or `end`. */
export function findByte(from: usize, end: usize, byte: v128): usize {
  for (let at = from; at < end; at += 16) {
    const found = matches(at, byte);
    if (found) return min<usize>(at + ctz(found), end);
  }
  return end;
}

/** The first whole `needle` in the range, or `end`. */
export function find(from: usize, end: usize, needle: usize, length: u32): usize {
  const first = v128.load8_splat(needle);
  let at = findByte(from, end, first);
  if (length == 1) return at;
  while (at + length <= end) {
    if (commonPrefix(at, needle, length) == length) return at;
    at = findByte(at + 1, end, first);
  }
  return end;
}

/** How many leading bytes are equal, up to `limit`. */
export function commonPrefix(a: usize, b: usize, limit: u32): u32 {
  let at: u32 = 0;
  do {
    const different = i8x16.bitmask(i8x16.ne(v128.load(a + at), v128.load(b + at)));
    if (different) return min<u32>(at + ctz(different), limit);
    at += 16;
  } while (at < limit);
  return limit;
}

/** Whether `a` sorts before `b` as unsigned bytes, given the length of their common prefix. */
export function precedes(a: usize, aLength: u32, b: usize, bLength: u32, common: u32): bool {
  if (common == min(aLength, bLength)) return aLength < bLength;
  return load<u8>(a + common) < load<u8>(b + common);
}

/** The first `length` (0 to 7) bytes as the high bytes of a number; the rest are zero. */
export function leadingBytes(at: usize, length: u32): u64 {
  const bytes = v128.load64_zero(at);
  const swapped = i8x16.shuffle(bytes, bytes, 7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8);
  return <u64>i64x2.extract_lane(swapped, 0) & ~(u64.MAX_VALUE >> (length << 3));
}

export function isDigit(byte: u32): bool {
  return byte - 48 < 10;
}
