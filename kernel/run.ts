// Passes over a run: measure its records, read them in their entries' order, and find a key.
import { commonPrefix, copy, precedes } from "./bytes";
import { ENTRY_BYTES, recordOf } from "./entry";
import {
  SHORT_HEADER_BYTES,
  areShortAndVisible,
  expandedBytes,
  headOf,
  keyLength,
  keyStart,
  plainBytes,
  recordBytes,
  repeatsOf,
} from "./record";
import { keepAlive, reportLargestRecord, reportRecords, reportRepeats } from "./results";

/** How many records are fetched together, so that their cache misses overlap. */
const TOUCH_AHEAD: usize = 32;
/** Within the padding of a region. */
const MOST_TOUCHED_BYTES: u32 = 192;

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
 * Copies the entries' records to `out` until it is full, and reports them as fitRecords does. A record larger than
 * `out` is reported alone, where it lies. `usualBytes` is about a record's size. Returns the next entry.
 */
export function gatherRecords(from: usize, end: usize, out: usize, outBytes: u32, usualBytes: u32): usize {
  const outEnd = out + outBytes;
  let to = out;
  let entry = from;
  let touched = from;
  let heads: u32 = 0;
  let largest: u32 = 0;
  for (; entry < end; entry += ENTRY_BYTES) {
    if (entry == touched) {
      touched = min(entry + TOUCH_AHEAD * ENTRY_BYTES, end);
      touchRecords(entry, touched, min(usualBytes, MOST_TOUCHED_BYTES));
    }
    const record = recordOf(entry);
    const head = headOf(record);
    const bytes = recordBytes(record, head);
    if (bytes > outEnd - to) {
      if (to > out) break;
      fitRecords(record, record + bytes, 0, true);
      return entry + ENTRY_BYTES;
    }
    heads |= head;
    largest = max(largest, bytes);
    to = copy(to, record, bytes);
  }
  if (areShortAndVisible(heads)) {
    const count = <u32>((entry - from) / ENTRY_BYTES);
    reportRecords(out, to, count, to - out - count * SHORT_HEADER_BYTES);
    reportLargestRecord(largest);
    reportRepeats(0, 0, 0);
  } else {
    fitRecords(out, to, u32.MAX_VALUE, true);
  }
  return entry;
}

/** It does not read a record's own size, so that no load waits for another. */
function touchRecords(from: usize, end: usize, bytes: u32): void {
  let sum: u32 = 0;
  for (let entry = from; entry < end; entry += ENTRY_BYTES) {
    const record = recordOf(entry);
    sum += <u32>load<u8>(record) + <u32>load<u8>(record + (bytes >> 1)) + <u32>load<u8>(record + bytes - 1);
  }
  keepAlive(sum);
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
