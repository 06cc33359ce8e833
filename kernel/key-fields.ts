// Where a `-k` spec starts and ends in a key, by the rules of Hadoop's KeyFieldHelper.
//
// The host lays out a table of u32 (src/shuffle/key-fields.ts): the separator's address and length,
// the number of specs, then for each spec its start field and byte, end field and byte, and flags.
import { find } from "./bytes";

export const SPEC_BYTES: usize = 20;
export const ABSENT: i32 = -1;

export function firstSpec(table: usize): usize {
  return table + 12;
}

export function specsEnd(table: usize): usize {
  return firstSpec(table) + load<u32>(table, 8) * SPEC_BYTES;
}

export function isNumeric(spec: usize): bool {
  return (load<u32>(spec, 16) & 1) != 0;
}

export function isReversed(spec: usize): bool {
  return (load<u32>(spec, 16) & 2) != 0;
}

function fieldEnd(table: usize, key: usize, length: u32, from: i32): i32 {
  return <i32>(find(key + from, key + length, load<u32>(table), load<u32>(table, 4)) - key);
}

function fieldStart(table: usize, key: usize, length: u32, field: u32): i32 {
  let start: i32 = 0;
  for (let passed: u32 = 1; passed < field; passed++) {
    const end = fieldEnd(table, key, length, start);
    if (end == <i32>length) return ABSENT;
    start = end + load<i32>(table, 4);
  }
  return start;
}

/** The offset of the spec's first byte, or ABSENT if the key ends before it. */
export function specStart(table: usize, spec: usize, key: usize, length: u32): i32 {
  const field = fieldStart(table, key, length, load<u32>(spec));
  if (field == ABSENT) return ABSENT;
  const start = <u32>field + load<u32>(spec, 4) - 1;
  return start < length ? start : ABSENT;
}

/** The offset after the spec's last byte. It may lie before the start. */
export function specEnd(table: usize, spec: usize, key: usize, length: u32): i32 {
  const fieldNumber = load<u32>(spec, 8);
  const field = fieldNumber ? fieldStart(table, key, length, fieldNumber) : ABSENT;
  if (field == ABSENT) return length;
  const byte = load<u32>(spec, 12);
  return byte ? min<u32>(field + byte, length) : fieldEnd(table, key, length, field);
}
