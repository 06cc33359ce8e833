// Collapses identical records, such as "the 1" in a word count, so that one is sorted and spilled for many.
//
// A table holds the latest record of each slot, and how often it has come. A key has one slot, and any other
// record there pushes the held one out first, so records with equal keys leave in their order.
import { commonPrefix, copy } from "./bytes";
import { hashOf } from "./key-hash";
import { LONG_HEADER_BYTES, headOf, plainBytes, recordBytes, writeRepeated } from "./record";
import { keepAlive, reportRecords, reportTaken } from "./results";

/** One cache line: a u32 count, which is 0 in a free slot, and then the record. */
const SLOT_BYTES: u32 = 64;
const RECORD: u32 = 4;
/** With this few, what one record stands for fits any batch, and a batch's totals fit 32 bits. */
const MOST_COPIES: u32 = 1024;
/** The most that leaves a slot. */
const LEAVING_BYTES: u32 = SLOT_BYTES + LONG_HEADER_BYTES;
/** Cache misses dominate, so the slots of this many records are fetched together. */
const GROUP: u32 = 64;
const GROUP_SLOTS: usize = memory.data(4 * GROUP, 16);

/**
 * Takes up to `limit` records, and reports those that leave the table. It stops early if `out` might overflow.
 * Returns how far it read.
 */
export function collapseRecords(
  from: usize,
  end: usize,
  limit: u32,
  slots: usize,
  mask: u32,
  out: usize,
  outEnd: usize,
): usize {
  let record = from;
  let to = out;
  let taken: u32 = 0;
  let isFull = false;
  while (record < end && taken < limit && !isFull) {
    const groupEnd = fetchSlots(record, end, min(GROUP, limit - taken), slots, mask);
    for (let member = GROUP_SLOTS; member < groupEnd; member += 4) {
      const slot: usize = load<u32>(member);
      const bytes = recordBytes(record, headOf(record));
      const copies = load<u32>(slot);
      const fits = bytes <= SLOT_BYTES - RECORD;
      if (fits && copies < MOST_COPIES && commonPrefix(record, slot + RECORD, bytes) == bytes) {
        store<u32>(slot, copies + 1);
      } else {
        isFull = LEAVING_BYTES + bytes > outEnd - to;
        if (isFull) break;
        to = leave(slot, to);
        if (fits) hold(slot, record);
        else to = copy(to, record, bytes);
      }
      record += bytes;
      taken++;
    }
  }
  reportWritten(out, to);
  reportTaken(taken);
  return record;
}

/** Notes the slots of the next records, and warms the cache there. Returns the notes' end. */
function fetchSlots(from: usize, end: usize, count: u32, slots: usize, mask: u32): usize {
  let groupEnd = GROUP_SLOTS;
  for (let record = from; record < end && groupEnd < GROUP_SLOTS + 4 * count; groupEnd += 4) {
    const head = headOf(record);
    store<u32>(groupEnd, slots + (hashOf(record, head) & mask) * SLOT_BYTES);
    record += recordBytes(record, head);
  }
  let touched: u32 = 0;
  for (let member = GROUP_SLOTS; member < groupEnd; member += 4) touched += load<u32>(load<u32>(member));
  keepAlive(touched);
  return groupEnd;
}

/** The last vector overlaps the one before, since `copy` would run on into the next slot. */
function hold(slot: usize, record: usize): void {
  store<u32>(slot, 1);
  v128.store(slot, v128.load(record), RECORD);
  v128.store(slot, v128.load(record, 16), RECORD + 16);
  v128.store(slot, v128.load(record, 32), RECORD + 32);
  v128.store(slot, v128.load(record, SLOT_BYTES - RECORD - 16), SLOT_BYTES - 16);
}

/** Writes what a slot holds, and frees it. Returns the end. */
function leave(slot: usize, to: usize): usize {
  const copies = load<u32>(slot);
  if (copies == 0) return to;
  store<u32>(slot, 0);
  const record = slot + RECORD;
  return copies == 1
    ? copy(to, record, recordBytes(record, headOf(record)))
    : writeRepeated(to, record, copies - 1);
}

/** Frees slots until `out` is full, and reports their records. Returns the next slot. */
export function emptySlots(from: usize, end: usize, out: usize, outEnd: usize): usize {
  let slot = from;
  let to = out;
  for (; slot < end && LEAVING_BYTES <= outEnd - to; slot += SLOT_BYTES) to = leave(slot, to);
  reportWritten(out, to);
  return slot;
}

function reportWritten(from: usize, end: usize): void {
  let count: u32 = 0;
  let plain: u32 = 0;
  for (let record = from; record < end; record += recordBytes(record, headOf(record))) {
    count++;
    plain += plainBytes(record, headOf(record));
  }
  reportRecords(from, end, count, plain);
}
