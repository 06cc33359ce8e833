// The passes around the sort: fill a buffer, index it by partition, and read it back in order.
import { commonPrefix, copy, precedes } from "./bytes";
import { ENTRY_BYTES, keyPrefix, recordOf } from "./entry";
import { hashKey } from "./partition";
import {
  expandedBytes,
  headOf,
  hiddenLength,
  keyLength,
  keyStart,
  plainBytes,
  recordBytes,
  repeatsOf,
  valueLength,
} from "./record";
import { keepAlive, reportLargestRecord, reportRecords, reportRepeats } from "./results";

/** How many records are fetched together, so that their cache misses overlap. */
const TOUCH_AHEAD: usize = 32;

/** Reports the leading records that fit in `room`, each with its entry, their repeats and the largest of them. */
export function fitRecords(from: usize, end: usize, room: u32, atLeastOne: bool): void {
  let record = from;
  let count: u32 = 0;
  let plain: u32 = 0;
  let largest: u32 = 0;
  let repeats: u32 = 0;
  let repeatedPlain: u32 = 0;
  let repeatedBytes: i32 = 0;
  while (record < end) {
    const head = headOf(record);
    const bytes = recordBytes(record, head);
    const fits = record - from + bytes + (count + 1) * ENTRY_BYTES <= room;
    if (!fits && (count > 0 || !atLeastOne)) break;
    count++;
    plain += plainBytes(record, head);
    largest = max(largest, bytes);
    if (repeatsOf(head)) {
      repeats += repeatsOf(head);
      repeatedPlain += repeatsOf(head) * plainBytes(record, head);
      repeatedBytes += expandedBytes(record, head) - bytes;
    }
    record += bytes;
  }
  reportRecords(from, record, count, plain);
  reportLargestRecord(largest);
  reportRepeats(repeats, repeatedPlain, repeatedBytes);
}

/**
 * Writes an entry for each record, grouped by partition and otherwise in input order. `ends` gets the
 * number of entries up to the end of each partition. Returns the size of the records as Hadoop's Text.
 */
export function indexRecords(
  from: usize,
  end: usize,
  entries: usize,
  spare: usize,
  ends: usize,
  partitions: u32,
  partitioner: u32,
  table: usize,
  keyScratch: usize,
): u32 {
  memory.fill(ends, 0, partitions << 2);
  const first = partitions == 1 ? entries : spare;
  let entry = first;
  let serialised: u32 = 0;
  for (let record = from; record < end; entry += ENTRY_BYTES) {
    const head = headOf(record);
    const key = keyStart(record, head);
    const keyBytes = keyLength(record, head);
    const visible = keyBytes - hiddenLength(record, head);
    const valueBytes = valueLength(record, head);
    store<u64>(entry, keyPrefix(key, keyBytes));
    store<u32>(entry, record, 8);
    if (partitions > 1) {
      const hash = hashKey(partitioner, key, keyBytes, keyBytes - visible, table, keyScratch);
      const partition = (hash & 0x7fffffff) % partitions;
      store<u32>(entry, partition, 12);
      store<u32>(ends + (partition << 2), load<u32>(ends + (partition << 2)) + 1);
    }
    serialised += textBytes(visible) + textBytes(valueBytes);
    record = key + keyBytes + valueBytes;
  }
  if (partitions == 1) store<u32>(ends, (entry - first) / ENTRY_BYTES);
  else groupByPartition(spare, entry, entries, ends, partitions);
  return serialised;
}

/** Hadoop's Text is a variable-length count and the bytes. */
function textBytes(length: u32): u32 {
  return length + (length < 128 ? 1 : 5 - (clz(length) >> 3));
}

function groupByPartition(from: usize, end: usize, to: usize, counts: usize, partitions: u32): void {
  let total: u32 = 0;
  for (let slot = counts; slot < counts + (partitions << 2); slot += 4) {
    const count = load<u32>(slot);
    store<u32>(slot, total);
    total += count;
  }
  for (let entry = from; entry < end; entry += ENTRY_BYTES) {
    const slot = counts + (load<u32>(entry, 12) << 2);
    const index = load<u32>(slot);
    v128.store(to + index * ENTRY_BYTES, v128.load(entry));
    store<u32>(slot, index + 1);
  }
}

/**
 * Copies the entries' records to `out` until it is full, and reports them. A record larger than `out`
 * is reported alone, where it lies. Returns the next entry.
 */
export function gatherRecords(from: usize, end: usize, out: usize, outBytes: u32): usize {
  const outEnd = out + outBytes;
  let to = out;
  let entry = from;
  let touched = from;
  let plain: u32 = 0;
  for (; entry < end; entry += ENTRY_BYTES) {
    if (entry == touched) touched = touchRecords(entry, min(entry + TOUCH_AHEAD * ENTRY_BYTES, end));
    const record = recordOf(entry);
    const head = headOf(record);
    const bytes = recordBytes(record, head);
    if (bytes > outEnd - to) {
      if (to > out) break;
      reportRecords(record, record + bytes, 1, plainBytes(record, head));
      return entry + ENTRY_BYTES;
    }
    plain += plainBytes(record, head);
    to = copy(to, record, bytes);
  }
  reportRecords(out, to, <u32>((entry - from) / ENTRY_BYTES), plain);
  return entry;
}

function touchRecords(from: usize, end: usize): usize {
  let sum: u32 = 0;
  for (let entry = from; entry < end; entry += ENTRY_BYTES) {
    const record = recordOf(entry);
    const head = headOf(record);
    const bytes = recordBytes(record, head);
    sum += <u32>load<u8>(record + (bytes >> 1)) + <u32>load<u8>(record + bytes - 1);
  }
  keepAlive(sum);
  return end;
}

/**
 * Reports the leading records whose keys sort before `key`, repeats included. The last record may be cut
 * off, as long as `length` bytes of its key are there.
 */
export function seekKey(from: usize, end: usize, key: usize, length: u32): void {
  let record = from;
  let count: u32 = 0;
  let plain: u32 = 0;
  while (record < end) {
    const head = headOf(record);
    const own = keyStart(record, head);
    const ownLength = keyLength(record, head);
    if (!precedes(own, ownLength, key, length, commonPrefix(own, key, min(ownLength, length)))) break;
    count += 1 + repeatsOf(head);
    plain += (1 + repeatsOf(head)) * plainBytes(record, head);
    record += recordBytes(record, head);
  }
  reportRecords(from, record, count, plain);
}
