// Text to records and back.
import { CR, LF, copy, find, findByte, matches } from "./bytes";
import {
  fitsShortHeader,
  headOf,
  hiddenLength,
  keyLength,
  keyStart,
  valueLength,
  writeHeader,
} from "./record";
import { reportRecords } from "./results";

const BOM: u32 = 0xbfbbef;

/** Counts LF bytes, or returns -1 if the range holds a CR. */
export function countLines(from: usize, end: usize): i32 {
  const lf = i8x16.splat(LF);
  const cr = i8x16.splat(CR);
  let count: u32 = 0;
  let anyCr = i8x16.splat(0);
  let at = from;
  while (at + 64 <= end) {
    // Each lane counts in one byte, which 63 rounds cannot overflow.
    let lanes = i8x16.splat(0);
    for (const last = min<usize>(at + 62 * 64, end - 64); at <= last; at += 64) {
      const a = v128.load(at);
      const b = v128.load(at, 16);
      const c = v128.load(at, 32);
      const d = v128.load(at, 48);
      lanes = i8x16.sub(lanes, i8x16.add(i8x16.eq(a, lf), i8x16.eq(b, lf)));
      lanes = i8x16.sub(lanes, i8x16.add(i8x16.eq(c, lf), i8x16.eq(d, lf)));
      anyCr = v128.or(anyCr, v128.or(i8x16.eq(a, cr), i8x16.eq(b, cr)));
      anyCr = v128.or(anyCr, v128.or(i8x16.eq(c, cr), i8x16.eq(d, cr)));
    }
    count += sumOfLanes(lanes);
  }
  for (; at < end; at++) {
    if (load<u8>(at) == CR) return -1;
    count += u32(load<u8>(at) == LF);
  }
  return v128.any_true(anyCr) ? -1 : count;
}

function sumOfLanes(bytes: v128): u32 {
  const words = i32x4.extadd_pairwise_i16x8_u(i16x8.extadd_pairwise_i8x16_u(bytes));
  const pairs = i64x2.extract_lane(words, 0) + i64x2.extract_lane(words, 1);
  return <u32>pairs + <u32>(pairs >> 32);
}

/** Turns each CRLF and lone CR into LF, in place. Returns the new end. */
export function normaliseLineEnds(from: usize, end: usize): usize {
  const cr = i8x16.splat(CR);
  let to = from;
  for (let at = from; at < end;) {
    if (at + 16 <= end && !matches(at, cr)) {
      v128.store(to, v128.load(at));
      to += 16;
      at += 16;
      continue;
    }
    const stop = findByte(at, min<usize>(at + 16, end), cr);
    while (at < stop) store<u8>(to++, load<u8>(at++));
    if (at == end) break;
    store<u8>(to++, LF);
    at += at + 1 < end && load<u8>(at, 1) == LF ? 2 : 1;
  }
  return to;
}

/** Cuts each LF-ended line at its Nth separator; a line with fewer is all key. Reports the records. */
export function parseLines(
  from: usize,
  end: usize,
  out: usize,
  separator: usize,
  separatorLength: u32,
  keyFields: u32,
): void {
  const lf = i8x16.splat(LF);
  const separatorStart = v128.load8_splat(separator);
  const isSimple = separatorLength == 1 && keyFields == 1;
  let to = out;
  let count: u32 = 0;
  let plain: u32 = 0;
  for (let line = from; line < end; count++) {
    let lineEnd = line;
    let found = matches(lineEnd, lf);
    const separators = matches(line, separatorStart);
    if (found && isSimple) {
      // The whole line is in one vector.
      const length: u32 = ctz(found);
      const keyBytes: u32 = ctz(found | separators);
      const valueBytes = length - keyBytes - u32(keyBytes < length);
      store<u32>(to, keyBytes | (valueBytes << 16));
      v128.store(to, v128.load(line), 4);
      v128.store(to + keyBytes, v128.load(line + keyBytes, 1), 4);
      to += 4 + keyBytes + valueBytes;
      plain += keyBytes + valueBytes;
      line += length + 1;
      continue;
    }
    if (separators && isSimple) {
      // The key is in the first vector, so all later ones are value, and are copied as they are searched.
      const keyBytes: u32 = ctz(separators);
      const valueBytes = 15 - keyBytes + copyLine(to + 4 + 15, line + 16, lf);
      if (fitsShortHeader(keyBytes, valueBytes)) {
        const lanes = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
        const isKey = i8x16.lt_s(lanes, i8x16.splat(<i8>keyBytes));
        store<u32>(to, keyBytes | (valueBytes << 16));
        v128.store(to, v128.bitselect(v128.load(line), v128.load(line, 1), isKey), 4);
        to += 4 + keyBytes + valueBytes;
        plain += keyBytes + valueBytes;
        line += keyBytes + valueBytes + 2;
        continue;
      }
    }
    while (!found) found = matches((lineEnd += 16), lf);
    lineEnd += ctz(found);

    let keyEnd = findByte(line, lineEnd, separatorStart);
    if (separatorLength > 1) keyEnd = find(keyEnd, lineEnd, separator, separatorLength);
    for (let field: u32 = 1; field < keyFields && keyEnd < lineEnd; field++) {
      keyEnd = find(keyEnd + separatorLength, lineEnd, separator, separatorLength);
    }
    const value = min<usize>(keyEnd + separatorLength, lineEnd);
    const keyBytes = <u32>(keyEnd - line);
    const valueBytes = <u32>(lineEnd - value);
    to = copy(copy(writeHeader(to, keyBytes, 0, valueBytes), line, keyBytes), value, valueBytes);
    plain += keyBytes + valueBytes;
    line = lineEnd + 1;
  }
  reportRecords(out, to, count, plain);
}

/** Copies while it looks for an LF, and so up to 48 bytes too far. Returns how many bytes come before it. */
function copyLine(to: usize, from: usize, lf: v128): u32 {
  let at: u32 = 0;
  let found: u64 = 0;
  do {
    const a = v128.load(from + at);
    const b = v128.load(from + at, 16);
    const c = v128.load(from + at, 32);
    v128.store(to + at, a);
    v128.store(to + at, b, 16);
    v128.store(to + at, c, 32);
    const first = i8x16.bitmask(i8x16.eq(a, lf)) | (i8x16.bitmask(i8x16.eq(b, lf)) << 16);
    found = <u64>(<u32>first) | ((<u64>i8x16.bitmask(i8x16.eq(c, lf))) << 32);
    at += 48;
  } while (!found);
  return at - 48 + <u32>ctz(found);
}

/** Writes `key separator value LF` for each record, or `value LF` without keys. Returns the end. */
export function renderRecords(
  from: usize,
  end: usize,
  out: usize,
  separator: usize,
  separatorLength: u32,
  withKeys: bool,
): usize {
  const isOneByte = withKeys && separatorLength == 1;
  const separatorByte = load<u8>(separator);
  let to = out;
  for (let record = from; record < end;) {
    const head = headOf(record);
    // A key and a value of under 16 bytes each are one vector each.
    if (!(head & 0xfff0fff0) && isOneByte) {
      const keyBytes = head & 15;
      v128.store(to, v128.load(record, 4));
      store<u8>((to += keyBytes), separatorByte);
      v128.store(to, v128.load((record += keyBytes), 4), 1);
      store<u8>((to += head >> 16), LF, 1);
      to += 2;
      record += 4 + (head >> 16);
      continue;
    }
    const key = keyStart(record, head);
    const hidden = hiddenLength(record, head);
    const value = key + keyLength(record, head);
    const valueBytes = valueLength(record, head);
    if (withKeys) to = copy(copy(to, key + hidden, <u32>(value - key) - hidden), separator, separatorLength);
    to = copy(to, value, valueBytes);
    store<u8>(to++, LF);
    record = value + valueBytes;
  }
  return to;
}

/**
 * Makes a record of each delimited piece, keyed by its decimal offset; `offset` is that of `from`.
 * With no delimiter, pieces end at LF, CRLF or CR. Stops once it has written `enoughBytes`. Reports the
 * records, and returns how far it read.
 */
export function cutRecords(
  from: usize,
  end: usize,
  out: usize,
  enoughBytes: u32,
  delimiter: usize,
  delimiterLength: u32,
  offset: f64,
  isLast: bool,
): usize {
  let to = out;
  let count: u32 = 0;
  let plain: u32 = 0;
  let piece = from;
  for (; piece < end && to - out < enoughBytes; count++) {
    const pieceEnd = delimiterLength ? find(piece, end, delimiter, delimiterLength) : findLineEnd(piece, end);
    let next = pieceEnd + max<u32>(delimiterLength, 1);
    if (!delimiterLength && pieceEnd < end && load<u8>(pieceEnd) == CR) {
      // Until the next byte is known, a CR may be half of a CRLF.
      if (next == end || load<u8>(next) == LF) next++;
    }
    if (next > end && !isLast) break;

    const position = <u64>offset + <u64>(piece - from);
    if (position == 0 && pieceEnd - piece >= 3 && (load<u32>(piece) & 0xffffff) == BOM) piece += 3;
    if (piece == end) break;
    const digits = decimalDigits(position);
    const valueBytes = <u32>(pieceEnd - piece);
    const key = writeHeader(to, digits, 0, valueBytes);
    writeDecimal(key, digits, position);
    to = copy(key + digits, piece, valueBytes);
    plain += digits + valueBytes;
    piece = min(next, end);
  }
  reportRecords(out, to, count, plain);
  return piece;
}

function findLineEnd(from: usize, end: usize): usize {
  for (let at = from; at < end; at += 16) {
    const found = matches(at, i8x16.splat(LF)) | matches(at, i8x16.splat(CR));
    if (found) return min<usize>(at + ctz(found), end);
  }
  return end;
}

function decimalDigits(value: u64): u32 {
  let digits: u32 = 1;
  for (let limit: u64 = 10; value >= limit; limit *= 10) digits++;
  return digits;
}

function writeDecimal(to: usize, digits: u32, value: u64): void {
  for (let at = digits, rest = value; at > 0; rest /= 10) store<u8>(to + --at, 48 + <u8>(rest % 10));
}
