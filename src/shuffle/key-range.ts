// Cuts one partition into ranges of keys, so that several tasks can merge it side by side. Each task
// samples the same keys of the same runs, so neighbours agree on their border without talking.
import { sumOf } from "../base/lists.ts";
import { type Kernel, Region } from "../wasm/kernel.ts";
import { MAX_HEADER_BYTES, boundsOf } from "../wasm/records.ts";
import { type Mark, type Marks, RUN_START, type Run, SpillReader } from "./spill-file.ts";

const SAMPLES_PER_RANGE = 64;
const MAX_SAMPLES = 2048;
/** Any bytes make a valid border, so long keys are cut short. */
const BORDER_BYTES = 256;

export interface RangeNumber {
  readonly index: number;
  readonly of: number;
}

export interface KeyRange {
  readonly runs: readonly Run[];
  /** The totals of all earlier ranges. */
  readonly before: Omit<Mark, "bytes">;
}

interface MarkedRun {
  readonly run: Run;
  readonly marks: Marks;
  readonly reader: SpillReader;
  /** Room for the start of one record. */
  readonly head: Region;
}

export function cutKeyRange(kernel: Kernel, runs: readonly Run[], { index, of }: RangeNumber): KeyRange {
  using reader = new SpillReader(kernel);
  using head = new Region(kernel, MAX_HEADER_BYTES + BORDER_BYTES);
  const marked = runs.map((run) => ({ run, marks: reader.marks(run), reader, head }));
  const samples = sampleKeys(kernel, marked, Math.min(SAMPLES_PER_RANGE * of, MAX_SAMPLES));
  const cutsAt = (border: number): Mark[] =>
    marked.map((run) => {
      if (border === 0) return RUN_START;
      if (border === of) return run.marks.at(run.marks.length - 1);
      return firstAtOrAfter(kernel, run, samples[Math.floor((samples.length * border) / of)]!);
    });
  const [starts, ends] = [cutsAt(index), cutsAt(index + 1)];
  return {
    runs: runs.map((run, at) => ({
      ...run,
      whole: { offset: run.offset, bytes: run.bytes },
      offset: run.offset + starts[at]!.bytes,
      bytes: ends[at]!.bytes - starts[at]!.bytes,
    })),
    before: {
      records: sumOf(starts, (mark) => mark.records),
      plainBytes: sumOf(starts, (mark) => mark.plainBytes),
    },
  };
}

function sampleKeys(kernel: Kernel, runs: readonly MarkedRun[], wanted: number): Buffer[] {
  const GOLDEN_RATIO = 0.618_033_988_75;
  const stretches = sumOf(runs, ({ marks }) => marks.length - 1);
  const keys = Array.from({ length: Math.min(wanted, stretches) }, (_, turn) => {
    // An even stride could fall in step with the runs, and see the same part of each.
    let stretch = wanted < stretches ? Math.floor(((turn * GOLDEN_RATIO) % 1) * stretches) : turn;
    let run = 0;
    while (stretch >= runs[run]!.marks.length - 1) stretch -= runs[run++]!.marks.length - 1;
    return keyAt(kernel, runs[run]!, runs[run]!.marks.at(stretch));
  });
  return keys.toSorted((a, b) => a.compare(b));
}

function keyAt(kernel: Kernel, { run, reader, head }: MarkedRun, mark: Mark): Buffer {
  const { start, capacity } = head;
  reader.read(run, mark.bytes, { start, end: start + Math.min(capacity, run.bytes - mark.bytes) });
  const { key, value } = boundsOf(kernel.bytes, start);
  return Buffer.from(kernel.bytes.subarray(key, Math.min(value, key + BORDER_BYTES)));
}

/** The place of the first record whose key is not below the border. */
function firstAtOrAfter(kernel: Kernel, marked: MarkedRun, border: Buffer): Mark {
  const { run, marks, reader } = marked;
  let [low, high] = [0, marks.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >>> 1;
    if (keyAt(kernel, marked, marks.at(middle)).compare(border) < 0) low = middle;
    else high = middle;
  }
  const [from, to] = [marks.at(low), marks.at(high)];
  const bytes = to.bytes - from.bytes;
  // A stretch of one record may be huge, and only the start of its key matters.
  using stretch = new Region(
    kernel,
    to.records - from.records > 1 ? bytes : Math.min(bytes, MAX_HEADER_BYTES + BORDER_BYTES),
  );
  using key = Region.holding(kernel, border);
  reader.read(run, from.bytes, stretch);
  kernel.call.seekKey(stretch.start, stretch.end, key.start, border.length);
  const passed = kernel.reportedRecords();
  return {
    bytes: from.bytes + passed.end - passed.start,
    records: from.records + passed.count,
    plainBytes: from.plainBytes + passed.plainBytes,
  };
}
