// Makes the sort's entries, a batch at a time, while the batch is still in the core's cache.
import { ENTRY_BYTES, keyPrefix, recordOf } from "./entry";
import { hashKey } from "./partition";
import { headOf, hiddenLength, keyLength, keyStart, valueLength } from "./record";

/**
 * Writes an entry for each record, and adds it to its partition's count. Returns the size of the records
 * as Hadoop's Text.
 */
export function indexRecords(
  from: usize,
  end: usize,
  entries: usize,
  counts: usize,
  partitions: u32,
  partitioner: u32,
  table: usize,
  keyScratch: usize,
): u32 {
  let entry = entries;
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
      store<u32>(counts + (partition << 2), load<u32>(counts + (partition << 2)) + 1);
    }
    serialised += textBytes(visible) + textBytes(valueBytes);
    record = key + keyBytes + valueBytes;
  }
  if (partitions == 1) store<u32>(counts, load<u32>(counts) + (entry - entries) / ENTRY_BYTES);
  return serialised;
}

/** Hadoop's Text is a variable-length count and the bytes. */
function textBytes(length: u32): u32 {
  return length + (length < 128 ? 1 : 5 - (clz(length) >> 3));
}

/** Points the entries to where their records have been moved. */
export function shiftEntries(from: usize, end: usize, distance: i32): void {
  for (let entry = from; entry < end; entry += ENTRY_BYTES) store<u32>(entry, recordOf(entry) + distance, 8);
}

/** Copies entries to `to` by partition. Each count becomes the number of entries up to its partition's end. */
export function groupByPartition(from: usize, end: usize, to: usize, counts: usize, partitions: u32): void {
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
