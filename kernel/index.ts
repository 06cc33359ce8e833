// The kernel owns no memory: the host (src/wasm) hands it addresses, and pads every region so that
// loads and stores may run past the end of the data by up to 256 bytes.
export { countLines, normaliseLineEnds, parseLines, renderRecords, cutRecords } from "./text";
export { scanQuotes } from "./quotes";
export { prependOrder } from "./order";
export { groupByPartition, indexRecords, shiftEntries } from "./entries";
export { fitRecords, gatherRecords, seekKey } from "./run";
export { sortEntries } from "./sort";
export { startMerge, mergeRecords } from "./merge";
export { foldRecords, rehashRecords } from "./fold";
export { collapseRecords, emptySlots } from "./repeats";
export { checksum, matchesChecksums, storeChecksums } from "./checksum";
export { readBzip2Column } from "./bzip2-column";
export { unsortBzip2Column } from "./bzip2-unsort";
export { bzip2Crc, expandBzip2Runs, fillBzip2CrcTables } from "./bzip2-plain";
export { results } from "./results";

/** The first address that the host may use. */
export function heapBase(): usize {
  return __heap_base;
}
