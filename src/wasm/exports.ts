/** Slots of the kernel's `results` table. */
export const Result = {
  start: 0,
  end: 1,
  count: 2,
  plainBytes: 3,
  largestRecord: 4,
  groups: 5,
  descents: 6,
  continuedGroup: 8,
  largestGroup: 9,
  largestGroupAt: 10,
  lastGroup: 11,
  lastGroupAt: 12,
  repeats: 13,
  repeatedPlainBytes: 14,
  repeatedBytes: 15,
  taken: 16,
} as const;

/**
 * The functions of kernel/index.ts, which are documented at their source. They return addresses as
 * signed numbers, so callers apply `>>> 0`.
 */
export interface KernelExports {
  readonly memory: WebAssembly.Memory;
  readonly results: { readonly value: number };
  heapBase(): number;

  countLines(from: number, end: number): number;
  normaliseLineEnds(from: number, end: number): number;
  parseLines(
    from: number,
    end: number,
    out: number,
    separator: number,
    separatorLength: number,
    keyFields: number,
  ): void;
  renderRecords(
    from: number,
    end: number,
    out: number,
    separator: number,
    separatorLength: number,
    withKeys: boolean,
  ): number;
  cutRecords(
    from: number,
    end: number,
    out: number,
    enoughBytes: number,
    delimiter: number,
    delimiterLength: number,
    offset: number,
    isLast: boolean,
  ): number;
  scanQuotes(from: number, end: number, delimiter: number): number;

  prependOrder(from: number, end: number, out: number, fieldTable: number): number;
  fitRecords(from: number, end: number, room: number, atLeastOne: boolean): void;
  indexRecords(
    from: number,
    end: number,
    entries: number,
    counts: number,
    partitions: number,
    partitioner: number,
    table: number,
    keyScratch: number,
  ): number;
  shiftEntries(from: number, end: number, distance: number): void;
  groupByPartition(from: number, end: number, to: number, counts: number, partitions: number): void;
  sortEntries(entries: number, count: number, spare: number, stack: number): void;
  gatherRecords(from: number, end: number, out: number, outBytes: number, usualBytes: number): number;
  seekKey(from: number, end: number, key: number, length: number): void;

  foldRecords(
    from: number,
    end: number,
    slots: number,
    mask: number,
    arenaTop: number,
    arenaEnd: number,
    newKeys: number,
    operations: number,
    lanes: number,
  ): number;
  rehashRecords(from: number, end: number, slots: number, mask: number): void;

  collapseRecords(
    from: number,
    end: number,
    limit: number,
    slots: number,
    mask: number,
    out: number,
    outEnd: number,
  ): number;
  emptySlots(from: number, end: number, out: number, outEnd: number): number;

  checksum(from: number, end: number, seed: number): number;
  storeChecksums(from: number, end: number, blockBytes: number, block: number, out: number): void;
  matchesChecksums(from: number, end: number, blockBytes: number, block: number, sums: number): number;

  startMerge(cursors: number, runs: number, tree: number): void;
  mergeRecords(cursors: number, runs: number, tree: number, out: number, outBytes: number): number;

  readBzip2Column(
    input: number,
    firstBit: number,
    selectors: number,
    selectorCount: number,
    tables: number,
    recent: number,
    alphabetSize: number,
    column: number,
  ): void;
  unsortBzip2Column(column: number, length: number, origin: number, spare: number): void;
  expandBzip2Runs(from: number, end: number, out: number): number;
  fillBzip2CrcTables(tables: number): void;
  bzip2Crc(from: number, end: number, tables: number): number;
}
