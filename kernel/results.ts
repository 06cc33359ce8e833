/** What a call reports beside its return value. `Result` in src/wasm/exports.ts mirrors the layout. */
export const results: usize = memory.data(80, 16);

function report(slot: usize, value: usize): void {
  store<u32>(results + (slot << 2), value);
}

/** Describes the records that a call wrote or passed: `plainBytes` counts visible keys and values. */
export function reportRecords(start: usize, end: usize, count: u32, plainBytes: u32): void {
  report(0, start);
  report(1, end);
  report(2, count);
  report(3, plainBytes);
}

export function reportLargestRecord(bytes: u32): void {
  report(4, bytes);
}

export function reportGroups(groups: u32, descents: u32): void {
  report(5, groups);
  report(6, descents);
}

/**
 * The shape of a batch's groups: how many records go on with the group before it, and the size and first record
 * of its largest finished group and of its last.
 */
export function reportGroupSizes(
  continued: u32,
  largest: u32,
  largestAt: usize,
  last: u32,
  lastAt: usize,
): void {
  report(8, continued);
  report(9, largest);
  report(10, largestAt);
  report(11, last);
  report(12, lastAt);
}

/** What the repeats of the reported records add to their count, their plain bytes and their size. */
export function reportRepeats(count: u32, plainBytes: u32, bytes: i32): void {
  report(13, count);
  report(14, plainBytes);
  report(15, bytes);
}

export function reportTaken(count: u32): void {
  report(16, count);
}

/** Keeps loads alive whose only purpose is to warm the cache: WebAssembly has no prefetch. */
export function keepAlive(value: u32): void {
  report(7, value);
}
