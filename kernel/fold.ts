// A hash table that folds records with equal keys. Each value is a row of f64 lanes, and each lane has an
// operation. The first record of each key is copied to an arena and updated there, so the arena is at any
// moment a batch of records in order of first appearance.
//
// Cache misses dominate, so records go in groups: hash all, fetch every slot, fetch every candidate, and
// only then probe. A slot is a u32 hash and the u32 address of a record, or 0.
import { commonPrefix, copy } from "./bytes";
import { headOf, keyLength, keyStart, recordBytes } from "./record";
import { keepAlive, reportRecords } from "./results";

const ADD: u8 = 0;
const ADD_INTEGERS: u8 = 1;
const MIN: u8 = 2;

const GROUP: u32 = 64;
const HASHES: usize = memory.data(GROUP << 2, 16);
const MIX: u64 = ((<u64>0x9e3779b9) << 32) | 0x7f4a7c15;

function hashOf(record: usize, head: u32): u32 {
  let at = keyStart(record, head);
  let left = keyLength(record, head);
  let hash: u64 = left;
  for (; left >= 8; left -= 8, at += 8) hash = rotl<u64>((hash ^ load<u64>(at)) * MIX, 29);
  hash = (hash ^ (load<u64>(at) & (((<u64>1) << (left << 3)) - 1))) * MIX;
  return <u32>(((hash ^ (hash >> 32)) * MIX) >> 32);
}

function slotOf(slots: usize, mask: u32, index: u32): usize {
  return slots + ((index & mask) << 3);
}

function combine(into: usize, from: usize, operations: usize, lanes: u32): void {
  for (let lane: u32 = 0; lane < lanes; lane++) {
    const a = load<f64>(into + (lane << 3));
    const b = load<f64>(from + (lane << 3));
    const operation = load<u8>(operations + lane);
    let result = a + b;
    // NaN marks a sum that has been rounded, and stays.
    if (operation == ADD_INTEGERS) result = abs(result) > f64.MAX_SAFE_INTEGER ? NaN : result;
    else if (operation != ADD) result = operation == MIN ? min(a, b) : max(a, b);
    store<f64>(into + (lane << 3), result);
  }
}

/**
 * Folds records until `newKeys` keys have been added or the arena has no room for one. Reports the arena's
 * new records, and returns how far it read.
 */
export function foldRecords(
  from: usize,
  end: usize,
  slots: usize,
  mask: u32,
  arenaTop: usize,
  arenaEnd: usize,
  newKeys: u32,
  operations: usize,
  lanes: u32,
): usize {
  let top = arenaTop;
  let added: u32 = 0;
  let record = from;
  let isFull = false;
  while (record < end && !isFull) {
    const count = prepareGroup(record, end, slots, mask);
    for (let member: u32 = 0; member < count; member++) {
      const hash = load<u32>(HASHES + (member << 2));
      const head = headOf(record);
      const key = keyStart(record, head);
      const length = keyLength(record, head);
      const bytes = recordBytes(record, head);
      let index = hash;
      let held: usize = load<u32>(slotOf(slots, mask, index), 4);
      for (; held; held = load<u32>(slotOf(slots, mask, ++index), 4)) {
        if (load<u32>(slotOf(slots, mask, index)) != hash) continue;
        if (
          keyLength(held, headOf(held)) == length &&
          commonPrefix(held + key - record, key, length) == length
        )
          break;
      }
      if (held) {
        combine(held + key - record + length, key + length, operations, lanes);
      } else {
        isFull = added == newKeys || bytes > arenaEnd - top;
        if (isFull) break;
        store<u32>(slotOf(slots, mask, index), hash);
        store<u32>(slotOf(slots, mask, index), top, 4);
        top = copy(top, record, bytes);
        added++;
      }
      record += bytes;
    }
  }
  reportRecords(arenaTop, top, added, 0);
  return record;
}

/** Hashes the next records and warms the cache for them. Returns how many. */
function prepareGroup(from: usize, end: usize, slots: usize, mask: u32): u32 {
  let count: u32 = 0;
  for (let record = from; record < end && count < GROUP; count++) {
    const head = headOf(record);
    store<u32>(HASHES + (count << 2), hashOf(record, head));
    record += recordBytes(record, head);
  }
  let touched: u32 = 0;
  for (let member: u32 = 0; member < count; member++) {
    // An empty slot leads to address 0, which may be read.
    const held = load<u32>(slotOf(slots, mask, load<u32>(HASHES + (member << 2))), 4);
    touched += load<u32>(held) + load<u32>(held, 16);
  }
  keepAlive(touched);
  return count;
}

/** Fills a larger, empty table with the arena's records. */
export function rehashRecords(from: usize, end: usize, slots: usize, mask: u32): void {
  for (let record = from; record < end; record += recordBytes(record, headOf(record))) {
    const hash = hashOf(record, headOf(record));
    let index = hash;
    while (load<u32>(slotOf(slots, mask, index), 4)) index++;
    store<u32>(slotOf(slots, mask, index), hash);
    store<u32>(slotOf(slots, mask, index), record, 4);
  }
}
