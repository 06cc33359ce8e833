import { sumOf } from "../base/lists.ts";
import { type Kernel, Region } from "../wasm/kernel.ts";
import { BATCH_BYTES, type Records } from "../wasm/records.ts";
import { PARTITIONER_KINDS, partitionerTable } from "./partitioner.ts";
import type { ShuffleSpec } from "./spec.ts";
import { type MeasuredRecords, STRETCH_BYTES, type Stretch, reportedStretch } from "./stretches.ts";

const ENTRY_BYTES = 16;
const SMALLEST_RECORD_BYTES = 4;
/** No more fit in a buffer that has not grown. */
const FEW_RECORDS = BATCH_BYTES / (2 * ENTRY_BYTES);

/** The most memory that a buffer touches: the sort needs a spare copy of the entries. */
export function sortMemoryBytes(sortBytes: number): number {
  return sortBytes + mostEntryBytes(sortBytes);
}

function mostEntryBytes(sortBytes: number): number {
  return ENTRY_BYTES * Math.ceil(sortBytes / (ENTRY_BYTES + SMALLEST_RECORD_BYTES));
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
  /** The records, and behind them the spare entries. */
  readonly #records: Region;
  readonly #entries: Region;
  /** How many records each partition has. */
  readonly #counts: Region;
  readonly #table: Region;
  /** Where the key field partitioner repairs a key's UTF-8, which may triple it. */
  readonly #keyScratch: Region;
  /** Of those in `#records`. A record larger than the whole buffer is sorted where it lies. */
  #bytes = 0;
  #count = 0;

  constructor(kernel: Kernel, spec: ShuffleSpec) {
    this.#kernel = kernel;
    this.#spec = spec;
    this.#records = new Region(kernel, BATCH_BYTES);
    this.#entries = new Region(kernel, FEW_RECORDS * ENTRY_BYTES);
    this.#counts = new Region(kernel, 4 * spec.partitions);
    this.#table = partitionerTable(kernel, spec.partitioner);
    this.#keyScratch = new Region(kernel, 0);
    this.#empty();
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
      this.#store(records);
      return undefined;
    }
    this.#kernel.call.fitRecords(records.start, records.end, room, this.isEmpty);
    const taken = this.#kernel.reportedRecords();
    if (taken.end - taken.start > room) this.#index(taken.start, taken.end, taken.count);
    else this.#store(taken);
    const [count, plainBytes] = [records.count - taken.count, records.plainBytes - taken.plainBytes];
    return { start: taken.end, end: records.end, count, plainBytes };
  }

  /** Yields each partition that has records, and leaves the buffer empty. */
  *drain(): Generator<SortedPartition> {
    const kernel = this.#kernel;
    const { partitions, sortBytes } = this.#spec;
    using stack = new Region(kernel, this.#count < FEW_RECORDS ? 8 * FEW_RECORDS + 16 : sortBytes / 2 + 16);
    using out = new Region(kernel, BATCH_BYTES);

    let [entries, spare] = [this.#entries.start, this.#spare];
    if (partitions > 1) {
      kernel.call.groupByPartition(entries, this.#entriesEnd, spare, this.#counts.start, partitions);
      [entries, spare] = [spare, entries];
    }
    for (let partition = 0, done = 0; partition < partitions; partition++) {
      const count = kernel.words[this.#counts.start / 4 + partition]! - done;
      if (count === 0) continue;
      const first = entries + done * ENTRY_BYTES;
      kernel.call.sortEntries(first, count, spare, stack.start);
      yield { partition, count, records: this.#gather(first, first + count * ENTRY_BYTES, out) };
      done += count;
    }
    this.#empty();
  }

  [Symbol.dispose](): void {
    for (const region of [this.#records, this.#entries, this.#counts, this.#table, this.#keyScratch])
      region[Symbol.dispose]();
  }

  get #entriesEnd(): number {
    return this.#entries.start + this.#count * ENTRY_BYTES;
  }

  get #spare(): number {
    return this.#records.start + ENTRY_BYTES * Math.ceil(this.#bytes / ENTRY_BYTES);
  }

  #empty(): void {
    this.#kernel.bytes.fill(0, this.#counts.start, this.#counts.end);
    this.#bytes = this.#count = 0;
  }

  #index(start: number, end: number, count: number): void {
    const { partitions, partitioner } = this.#spec;
    this.serialisedBytes +=
      this.#kernel.call.indexRecords(
        start,
        end,
        this.#entriesEnd,
        this.#counts.start,
        partitions,
        PARTITIONER_KINDS[partitioner.kind],
        this.#table.start,
        this.#keyScratch.start,
      ) >>> 0;
    this.#count += count;
  }

  #store(records: Records): void {
    const bytes = records.end - records.start;
    const count = this.#count + records.count;
    if (count > FEW_RECORDS || this.#spare + bytes + ENTRY_BYTES * (count + 1) > this.#records.end)
      this.#grow();
    const start = this.#records.start + this.#bytes;
    this.#kernel.bytes.copyWithin(start, records.start, records.end);
    this.#bytes += bytes;
    this.#index(start, start + bytes, records.count);
  }

  /** It starts small, and grows once. */
  #grow(): void {
    const { sortBytes } = this.#spec;
    this.#entries.reserve(mostEntryBytes(sortBytes), this.#count * ENTRY_BYTES);
    const before = this.#records.start;
    const moved = this.#records.reserve(sortBytes + 2 * ENTRY_BYTES, this.#bytes) - before;
    if (moved !== 0) this.#kernel.call.shiftEntries(this.#entries.start, this.#entriesEnd, moved);
  }

  *#gather(first: number, end: number, out: Region): Generator<MeasuredRecords> {
    const kernel = this.#kernel;
    const usualBytes = Math.ceil(this.#bytes / this.#count);
    let stretches: Stretch[] = [];
    let to = out.start;
    for (let entry = first; entry < end;) {
      entry = kernel.call.gatherRecords(entry, end, to, STRETCH_BYTES, usualBytes) >>> 0;
      const [start, stretch] = [kernel.result("start"), reportedStretch(kernel)];
      const isCopied = start === to;
      if (isCopied) {
        stretches.push(stretch);
        to = stretch.end;
        if (entry < end && to + STRETCH_BYTES <= out.end) continue;
      }
      if (stretches.length > 0) yield joined(out.start, stretches);
      if (!isCopied) yield joined(start, [stretch]);
      [stretches, to] = [[], out.start];
    }
  }
}

function joined(start: number, stretches: readonly Stretch[]): MeasuredRecords {
  const count = sumOf(stretches, (stretch) => stretch.count);
  const plainBytes = sumOf(stretches, (stretch) => stretch.plainBytes);
  return { start, end: stretches.at(-1)!.end, count, plainBytes, stretches };
}
