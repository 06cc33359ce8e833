// Turns KeyFieldBasedComparator's order into bytes, so that one sort and one merge serve every job.
// Each spec's encoding delimits itself, and a reversed one is inverted. The whole key follows, so
// that keys which tie on every spec still form whole groups.
import { copy, isDigit } from "./bytes";
import {
  ABSENT,
  SPEC_BYTES,
  firstSpec,
  isNumeric,
  isReversed,
  specEnd,
  specStart,
  specsEnd,
} from "./key-fields";
import { headOf, LONG_HEADER_BYTES, keyLength, keyStart, valueLength, writeHeader } from "./record";

const MISSING: u8 = 0;
const BACKWARDS: u8 = 1;
const TEXT: u8 = 2;
const NEGATIVE: u8 = 0x7f;
const POSITIVE: u8 = 0x80;
const MANY_DIGITS: u32 = 0x7f;
const ZERO: u32 = 48;

/** Copies records to `out` with their order as hidden key bytes. Returns the end. */
export function prependOrder(from: usize, end: usize, out: usize, table: usize): usize {
  let to = out;
  for (let record = from; record < end;) {
    const head = headOf(record);
    const key = keyStart(record, head);
    const keyBytes = keyLength(record, head);
    const valueBytes = valueLength(record, head);
    // The header's size is not known yet: leave room for a long one, and close the gap after.
    const order = to + LONG_HEADER_BYTES;
    const hidden = <u32>(writeOrder(order, key, keyBytes, table) - order);
    to = copy(writeHeader(to, hidden + keyBytes, hidden, valueBytes), order, hidden);
    to = copy(to, key, keyBytes + valueBytes);
    record = key + keyBytes + valueBytes;
  }
  return to;
}

function writeOrder(out: usize, key: usize, length: u32, table: usize): usize {
  let to = out;
  for (let spec = firstSpec(table); spec < specsEnd(table); spec += SPEC_BYTES) {
    const encoded = to;
    const start = specStart(table, spec, key, length);
    if (start == ABSENT) {
      store<u8>(to++, MISSING);
    } else {
      const end = specEnd(table, spec, key, length);
      to = isNumeric(spec)
        ? writeNumber(to, key + start, key + end)
        : writeText(to, key + start, end - start);
    }
    if (isReversed(spec)) invert(encoded, to);
  }
  return to;
}

function invert(from: usize, end: usize): void {
  for (let at = from; at < end; at++) store<u8>(at, ~load<u8>(at));
}

function writeText(out: usize, text: usize, length: i32): usize {
  // A range that ends before it starts has a negative length, and Hadoop compares those lengths.
  if (length < 0) {
    store<u8>(out, BACKWARDS);
    store<i32>(out, bswap(length), 1);
    return out + 5;
  }
  let to = out;
  store<u8>(to++, TEXT);
  for (let at = text; at < text + length; at++) {
    // 0 ends the text, so 0 and 1 are written as 1 1 and 1 2.
    const byte = load<u8>(at);
    if (byte < 2) store<u8>(to++, 1);
    store<u8>(to++, byte < 2 ? byte + 1 : byte);
  }
  store<u8>(to++, 0);
  return to;
}

function skipDigits(from: usize, end: usize): usize {
  let at = from;
  while (at < end && isDigit(load<u8>(at))) at++;
  return at;
}

/**
 * Once two numbers agree on a fraction, Hadoop reads on: the first digit that differs decides, and any
 * digit is above any other byte. That orders addresses such as 10.0.0.2, and keys that span fields.
 */
function writeAfterFraction(out: usize, from: usize, end: usize): usize {
  let last = end;
  while (last - from > 1 && load<u8>(last - 1) == ZERO && isDigit(load<u8>(last - 2))) last--;
  while (last > from && !isDigit(load<u8>(last - 1))) last--;
  let to = out;
  for (let at = from; at < last; at++) store<u8>(to++, isDigit(load<u8>(at)) ? load<u8>(at) : 1);
  return to;
}

/** Sign and count of whole digits, the digits without leading or trailing zeros, 0, tie-breakers, 0. */
function writeNumber(out: usize, text: usize, end: usize): usize {
  const first: u32 = load<u8>(text);
  const hasMinus = first == 45 && text < end;
  let whole = text + usize(hasMinus);
  while (whole < end && load<u8>(whole) == ZERO) whole++;
  const wholeEnd = skipDigits(whole, end);
  const hasPoint = wholeEnd < end && load<u8>(wholeEnd) == 46;
  const fraction = wholeEnd + usize(hasPoint);
  const numberEnd = skipDigits(fraction, end);
  let fractionEnd = numberEnd;
  while (fractionEnd > fraction && load<u8>(fractionEnd - 1) == ZERO) fractionEnd--;
  const wholeDigits = <u32>(wholeEnd - whole);
  const fractionDigits = <u32>(fractionEnd - fraction);
  const isZero = wholeDigits + fractionDigits == 0;

  // Between equal numbers Hadoop compares the signed byte after the digits or, with none, the first
  // byte. So words order by their first letter, and 007 comes before 7.
  let tie = (numberEnd < end ? <u32>load<u8>(numberEnd) : first) ^ 0x80;
  if (fractionDigits) tie = numberEnd < end ? min<u32>(<u32>(numberEnd - fractionEnd), 255) : 0;
  else if (isZero && (hasMinus || hasPoint)) tie = ZERO ^ 0x80;

  let to = out + 1;
  store<u8>(out, POSITIVE + min(wholeDigits, MANY_DIGITS));
  if (wholeDigits >= MANY_DIGITS) {
    store<u32>(to, bswap(wholeDigits));
    to += 4;
  }
  to = copy(copy(to, whole, wholeDigits), fraction, fractionDigits);
  store<u8>(to++, 0);
  store<u8>(to++, tie);
  if (hasPoint) to = writeAfterFraction(to, numberEnd, end);
  store<u8>(to++, 0);
  if (!hasMinus || isZero) return to;
  invert(out, to);
  // Inverted, the longest numbers start with 0, which must stay free for MISSING.
  memory.copy(out + 1, out, to - out);
  store<u8>(out, NEGATIVE);
  return to + 1;
}
