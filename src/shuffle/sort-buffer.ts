import { type Kernel, Region } from "../wasm/kernel.ts";
import { BATCH_BYTES, type Records } from "../wasm/records.ts";
import { PARTITIONER_KINDS, partitionerTable } from "./partitioner.ts";
import type { ShuffleSpec } from "./spec.ts";

const ENTRY_BYTES = 16;
const SMALLEST_RECORD_BYTES = 4;
/** No more fit in a buffer that has not grown. */
const FEW_RECORDS = BATCH_BYTES / (2 * ENTRY_BYTES);

/** The most memory that a buffer touches: the sort needs a spare copy of the entries. */
export function sortMemoryBytes(sortBytes: number): number {
  return sortBytes + ENTRY_BYTES * Math.ceil(sortBytes / (ENTRY_BYTES + SMALLEST_RECORD_BYTES));
}

export interface SortedPartition {
  readonly partition: number;
  readonly count: number;
  readonly records: Iterable<Records>;
}

/** Holds records until it is full, then gives them back by partition and key; equal keys keep their order. */
export class SortBuffer implements Disposable {
  /** The size of all records so far as Hadoop counts it, for its "Map output bytes". */
  serialisedBytes = 0;
  readonly #kernel: Kernel;
  readonly #spec: ShuffleSpec;
  /** The records, and behind them, while sorting, their entries and the spare entries. */
  readonly #memory: Region;
  /** Where the key field partitioner repairs a key's UTF-8, which may triple it. */
  readonly #keyScratch: Region;
  /** The records held, which are in `#memory` unless one alone is too large for it. */
  #start: number;
  #bytes = 0;
  #count = 0;

  constructor(kernel: Kernel, spec: ShuffleSpec) {
    this.#kernel = kernel;
    this.#spec = spec;
    this.#memory = new Region(kernel, BATCH_BYTES);
    this.#keyScratch = new Region(kernel, 0);
    this.#start = this.#memory.start;
  }

  get isEmpty(): boolean {
    return this.#count === 0;
  }

  /**
   * Takes the records that fit. If the buffer is now full it returns the rest, and must be drained while
   * `records` is still valid. Where it fills depends on the records alone, never on their batches.
   */
  add(records: Records): Records | undefined {
    if (this.#spec.partitioner.kind === "key-fields") this.#keyScratch.reserve(3 * records.plainBytes);
    const room = this.#spec.sortBytes - this.#bytes - this.#count * ENTRY_BYTES;
    if (records.end - records.start + records.count * ENTRY_BYTES <= room) {
      this.#copy(records);
      return undefined;
    }
    this.#kernel.call.fitRecords(records.start, records.end, room, this.isEmpty);
    const taken = this.#kernel.reportedRecords();
    if (taken.end - taken.start > room) {
      // A record larger than the whole buffer is sorted where it lies.
      [this.#start, this.#bytes, this.#count] = [taken.start, taken.end - taken.start, 1];
    } else {
      this.#copy(taken);
    }
    const [count, plainBytes] = [records.count - taken.count, records.plainBytes - taken.plainBytes];
    return { start: taken.end, end: records.end, count, plainBytes };
  }

  /** Yields each partition that has records, and leaves the buffer empty. */
  *drain(): Generator<SortedPartition> {
    const kernel = this.#kernel;
    const { partitions, partitioner } = this.#spec;
    const usedBytes = this.#start === this.#memory.start ? this.#bytes : 0;
    const entries = this.#memory.start + ENTRY_BYTES * Math.ceil(usedBytes / ENTRY_BYTES);
    const spare = entries + this.#count * ENTRY_BYTES;
    using ends = new Region(kernel, 4 * partitions);
    using table = partitionerTable(kernel, partitioner);
    using stack = new Region(
      kernel,
      this.#count < FEW_RECORDS ? 8 * FEW_RECORDS + 16 : this.#spec.sortBytes / 2 + 16,
    );
    using out = new Region(kernel, BATCH_BYTES);

    const [start, end, kind] = [this.#start, this.#start + this.#bytes, PARTITIONER_KINDS[partitioner.kind]];
    this.serialisedBytes +=
      kernel.call.indexRecords(
        start,
        end,
        entries,
        spare,
        ends.start,
        partitions,
        kind,
        table.start,
        this.#keyScratch.start,
      ) >>> 0;
    for (let partition = 0, done = 0; partition < partitions; partition++) {
      const count = kernel.words[ends.start / 4 + partition]! - done;
      if (count === 0) continue;
      const first = entries + done * ENTRY_BYTES;
      kernel.call.sortEntries(first, count, spare, stack.start);
      yield { partition, count, records: this.#gather(first, first + count * ENTRY_BYTES, out) };
      done += count;
    }
    [this.#start, this.#bytes, this.#count] = [this.#memory.start, 0, 0];
  }

  [Symbol.dispose](): void {
    this.#memory[Symbol.dispose]();
    this.#keyScratch[Symbol.dispose]();
  }

  #copy({ start, end, count }: Records): void {
    // It starts small, and grows once.
    if (this.#bytes + end - start + 2 * ENTRY_BYTES * (this.#count + count + 1) > this.#memory.capacity)
      this.#start = this.#memory.reserve(
        sortMemoryBytes(this.#spec.sortBytes) + 4 * ENTRY_BYTES,
        this.#bytes,
      );
    this.#kernel.bytes.copyWithin(this.#start + this.#bytes, start, end);
    this.#bytes += end - start;
    this.#count += count;
  }

  *#gather(first: number, end: number, out: Region): Generator<Records> {
    for (let entry = first; entry < end;) {
      entry = this.#kernel.call.gatherRecords(entry, end, out.start, out.capacity) >>> 0;
      yield this.#kernel.reportedRecords();
    }
  }
}
