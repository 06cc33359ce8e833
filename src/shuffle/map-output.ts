import { COUNTER, type Counters } from "../base/counters.ts";
import type { Kernel } from "../wasm/kernel.ts";
import type { RecordStream, Records } from "../wasm/records.ts";
import { withOrder } from "./order.ts";
import { collapseRepeats } from "./repeats.ts";
import { SortBuffer } from "./sort-buffer.ts";
import type { ShuffleSpec } from "./spec.ts";
import { type Run, SpillWriter } from "./spill-file.ts";

/** Where one map task's runs lie. A large job has millions of runs, so they are packed as plain numbers. */
export interface MapOutput {
  readonly file: string;
  readonly largestRecord: number;
  /** Tells whether another attempt of the task gave the same records. */
  readonly digest: number;
  /** Partition, offset and bytes of each run, in the order written. */
  readonly runs: readonly number[];
  /** By partition: how much its runs grow when their repeats are expanded. */
  readonly repeatedBytes?: Readonly<Record<number, number>>;
}

export interface MapOutputOptions {
  readonly kernel: Kernel;
  readonly spec: ShuffleSpec;
  readonly file: string;
  readonly counters: Counters;
  /** Rewrites one partition of one spill. */
  readonly combine?: (sorted: Iterable<Records>) => RecordStream;
}

/** Partitions, sorts, combines and spills a map task's records. */
export async function writeMapOutput(input: RecordStream, options: MapOutputOptions): Promise<MapOutput> {
  const { kernel, spec, file, counters, combine } = options;
  using buffer = new SortBuffer(kernel, spec);
  using writer = new SpillWriter(kernel, file);
  const runs: number[] = [];
  const repeatedBytes: Record<number, number> = {};
  let largestRecord = 0;

  async function spill(): Promise<void> {
    for (const { partition, count, records } of buffer.drain()) {
      const repeatedBefore = writer.repeats.bytes;
      const run = await writer.writeRun(combine ? withOrder(kernel, combine(records), spec.order) : records);
      const repeated = writer.repeats.bytes - repeatedBefore;
      if (repeated !== 0) repeatedBytes[partition] = (repeatedBytes[partition] ?? 0) + repeated;
      counters.add(COUNTER.mapOutputRecords, count);
      counters.add(COUNTER.materializedBytes, run.bytes + repeated);
      if (combine) counters.add(COUNTER.combineInputRecords, count);
      if (run.bytes > 0) runs.push(partition, run.offset, run.bytes);
      largestRecord = Math.max(largestRecord, run.largestRecord);
    }
  }

  const ordered = withOrder(kernel, input, spec.order);
  // A combiner must see each record, in the spill where Hadoop would have it.
  const collapses = spec.collapsesRepeats && !combine;
  for await (const records of collapses ? collapseRepeats(kernel, ordered) : ordered) {
    for (let rest: Records | undefined = records; rest && rest.count > 0;) {
      rest = buffer.add(rest);
      if (rest) await spill();
    }
  }
  if (!buffer.isEmpty) await spill();
  const { repeats } = writer;
  counters.add(COUNTER.mapOutputRecords, repeats.records);
  // Only short records have repeats, and Hadoop spends one byte on each of their two lengths.
  counters.add(COUNTER.mapOutputBytes, buffer.serialisedBytes + repeats.plainBytes + 2 * repeats.records);
  counters.add(COUNTER.spilledRecords, writer.records);
  if (combine) counters.add(COUNTER.combineOutputRecords, writer.records);
  return { file, largestRecord, digest: writer.digest, runs, repeatedBytes };
}

/** What the coordinator holds for each run: its numbers in a MapOutput, and its place in the index. */
export const INDEX_BYTES_PER_RUN = 48;

/** The runs of all map tasks, by partition. */
export class ShuffleIndex {
  readonly #outputs: readonly MapOutput[];
  /** For each partition, the output and the position in its `runs` of each run. */
  readonly #places: number[][];
  readonly #bytes: number[];

  /** `outputs` are in input order, which the runs keep, so that equal keys keep it too. */
  constructor(outputs: readonly MapOutput[], partitions: number) {
    this.#outputs = outputs;
    this.#places = Array.from({ length: partitions }, () => []);
    this.#bytes = this.#places.map(() => 0);
    outputs.forEach(({ runs, repeatedBytes = {} }, output) => {
      for (const [partition, bytes] of Object.entries(repeatedBytes))
        this.#bytes[Number(partition)]! += bytes;
      for (let at = 0; at < runs.length; at += 3) {
        this.#places[runs[at]!]!.push(output, at);
        this.#bytes[runs[at]!]! += runs[at + 2]!;
      }
    });
  }

  /** As the merge will give them. */
  get partitionBytes(): readonly number[] {
    return this.#bytes;
  }

  runsOf(partition: number): Run[] {
    const places = this.#places[partition]!;
    return Array.from({ length: places.length / 2 }, (_, index) => {
      const { file, largestRecord, runs } = this.#outputs[places[2 * index]!]!;
      const at = places[2 * index + 1]!;
      return { file, offset: runs[at + 1]!, bytes: runs[at + 2]!, largestRecord };
    });
  }
}
