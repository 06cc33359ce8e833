// A hash table that folds records with equal keys. Each value is a row of f64 lanes, and each lane has an
// operation. The first record of each key is copied to an arena and updated there, so the arena is at any
// moment a batch of records in order of first appearance.
//
// Cache misses dominate, so records go in groups: hash all, fetch every slot, fetch every candidate, and
// only then probe. A slot is 0, or 8 bits of the hash and 24 of the record's place in the arena, plus one.
import { commonPrefix, copy } from "./bytes";
import { hashOf } from "./key-hash";
import { headOf, keyLength, keyStart, recordBytes } from "./record";
import { keepAlive, reportRecords } from "./results";

const ADD: u8 = 0;
const ADD_INTEGERS: u8 = 1;
const MIN: u8 = 2;

/** The arena has 16 MiB. */
const PLACE_MASK: u32 = 0xffffff;
const GROUP: u32 = 64;
/** For each record of a group, and for the group's end: three u32 at these offsets. */
const MEMBER_BYTES: u32 = 12;
const MEMBERS: usize = memory.data((GROUP + 1) * MEMBER_BYTES, 16);
const RECORD = 0;
const HASH = 4;
const GUESS = 8;
/** Equals no short record, whose hidden bytes are part of its key. */
const NO_RECORD: usize = memory.data<u64>([0xff00, 0, 0, 0]);

function slotOf(slots: usize, mask: u32, index: u32): usize {
  return slots + ((index & mask) << 2);
}

function slotValue(hash: u32, record: usize, arena: usize): u32 {
  return (hash & ~PLACE_MASK) | <u32>(record - arena + 1);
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
  const arena = arenaEnd - PLACE_MASK - 1;
  let top = arenaTop;
  let added: u32 = 0;
  let record = from;
  let isFull = false;
  while (record < end && !isFull) {
    const members = prepareGroup(record, end, slots, mask, arena);
    for (let member = MEMBERS; member < members; member += MEMBER_BYTES) {
      member = foldGuessed(member, members, operations, lanes);
      record = load<u32>(member, RECORD);
      if (member == members) break;

      const hash = load<u32>(member, HASH);
      const head = headOf(record);
      const key = keyStart(record, head);
      const length = keyLength(record, head);
      const bytes = recordBytes(record, head);
      let index = hash;
      let held: usize = 0;
      for (
        let slot = load<u32>(slotOf(slots, mask, index));
        slot;
        slot = load<u32>(slotOf(slots, mask, ++index))
      ) {
        if ((slot ^ hash) > PLACE_MASK) continue;
        const candidate = arena + (slot & PLACE_MASK) - 1;
        if (headOf(candidate) != head || keyLength(candidate, head) != length) continue;
        if (commonPrefix(keyStart(candidate, head), key, length) < length) continue;
        held = candidate;
        break;
      }
      if (held) {
        combine(held + key - record + length, key + length, operations, lanes);
      } else {
        isFull = added == newKeys || bytes > arenaEnd - top;
        if (isFull) break;
        store<u32>(slotOf(slots, mask, index), slotValue(hash, top, arena));
        top = copy(top, record, bytes);
        added++;
      }
      record += bytes;
    }
  }
  reportRecords(arenaTop, top, added, 0);
  return record;
}

/** Hashes the next records, guesses where each is held and warms the cache there. Returns the members' end. */
function prepareGroup(from: usize, end: usize, slots: usize, mask: u32, arena: usize): usize {
  let members = MEMBERS;
  let record = from;
  for (; record < end && members < MEMBERS + GROUP * MEMBER_BYTES; members += MEMBER_BYTES) {
    const head = headOf(record);
    store<u32>(members, record, RECORD);
    store<u32>(members, hashOf(record, head), HASH);
    record += recordBytes(record, head);
  }
  store<u32>(members, record, RECORD);
  for (let member = MEMBERS; member < members; member += MEMBER_BYTES) {
    const hash = load<u32>(member, HASH);
    const first = load<u32>(slotOf(slots, mask, hash));
    const slot = select<u32>(first, load<u32>(slotOf(slots, mask, hash + 1)), (first ^ hash) <= PLACE_MASK);
    store<u32>(member, slot & PLACE_MASK, GUESS);
  }
  let touched: u32 = 0;
  for (let member = MEMBERS; member < members; member += MEMBER_BYTES) {
    const place = load<u32>(member, GUESS);
    const held = select<usize>(arena + place - 1, NO_RECORD, place);
    store<u32>(member, held, GUESS);
    touched += load<u32>(held) + load<u32>(held, 28);
  }
  keepAlive(touched);
  return members;
}

/** Folds members until one's guess is wrong, or its header and key have over 32 bytes. Returns that one. */
function foldGuessed(from: usize, end: usize, operations: usize, lanes: u32): usize {
  let member = from;
  for (; member < end; member += MEMBER_BYTES) {
    const record: usize = load<u32>(member, RECORD);
    const held: usize = load<u32>(member, GUESS);
    const keyEnd: u32 = 4 + <u32>load<u8>(record);
    const low = i8x16.bitmask(i8x16.eq(v128.load(record), v128.load(held)));
    const high = i8x16.bitmask(i8x16.eq(v128.load(record, 16), v128.load(held, 16)));
    if (<u32>ctz(~(low | (high << 16))) < keyEnd) break;
    combine(held + keyEnd, record + keyEnd, operations, lanes);
  }
  return member;
}

/** Fills a larger, empty table with the arena's records. */
export function rehashRecords(from: usize, end: usize, slots: usize, mask: u32): void {
  for (let record = from; record < end; record += recordBytes(record, headOf(record))) {
    const hash = hashOf(record, headOf(record));
    let index = hash;
    while (load<u32>(slotOf(slots, mask, index))) index++;
    store<u32>(slotOf(slots, mask, index), slotValue(hash, record, from));
  }
}
