import { KIB } from "../base/units.ts";
import { type Kernel, Region } from "../wasm/kernel.ts";
import { BATCH_BYTES, MAX_HEADER_BYTES, type Records } from "../wasm/records.ts";
import { BLOCK_BYTES, type Run, SpillReader } from "./spill-file.ts";

const SMALLEST_READ_BYTES = 32 * KIB;
const LARGEST_READ_BYTES = 256 * KIB;
const CURSOR_WORDS = 4;
const FINISHED = -2;

export interface MergedRecords extends Records {
  /** How many of the records differ in key from the one before. */
  readonly groups: number;
  /** How often a run stepped back to a smaller key, which only a combiner can cause. */
  readonly descents: number;
}

/** The memory that merging a run takes. The kernel compares each record with the next, so both must fit. */
export function windowBytes(run: Run, readBytes = SMALLEST_READ_BYTES): number {
  return Math.min(run.bytes, Math.max(readBytes, 2 * run.largestRecord + MAX_HEADER_BYTES + BLOCK_BYTES));
}

/** Merges runs in one pass. Among equal keys, an earlier run comes first. */
export function* mergeRuns(
  kernel: Kernel,
  runs: readonly Run[],
  memoryBytes: number,
): Generator<MergedRecords> {
  if (runs.length === 0) return;
  const readBytes = Math.max(
    SMALLEST_READ_BYTES,
    Math.min(LARGEST_READ_BYTES, Math.floor(memoryBytes / runs.length)),
  );
  const sizes = runs.map((run) => windowBytes(run, readBytes));
  using memory = new Region(
    kernel,
    sizes.reduce((sum, size) => sum + size),
  );
  using cursors = new Region(kernel, 4 * CURSOR_WORDS * runs.length);
  using tree = new Region(kernel, 3 * 8 * runs.length);
  using out = new Region(kernel, BATCH_BYTES);
  using reader = new SpillReader(kernel);

  let top = memory.start;
  const windows = runs.map((run, index) => ({ run, start: top, end: (top += sizes[index]!), bytesRead: 0 }));
  const refill = (index: number): void => {
    const window = windows[index]!;
    const cursor = cursors.start / 4 + CURSOR_WORDS * index;
    const [next, filled] = [kernel.words[cursor]!, kernel.words[cursor + 1]!];
    kernel.bytes.copyWithin(window.start, next, filled);
    const start = window.start + filled - next;
    const { run, bytesRead } = window;
    const room = window.end - start;
    // It stops where a block does, so that none is read and checked twice.
    const ragged = (run.offset - (run.whole ?? run).offset + bytesRead + room) % BLOCK_BYTES;
    const end = start + (run.bytes - bytesRead <= room ? run.bytes - bytesRead : room - ragged);
    if (end <= start) throw new Error(`A record in ${run.file} is larger than its run allows.`);
    reader.read(run, bytesRead, { start, end });
    window.bytesRead += end - start;
    kernel.words.set([window.start, end, Number(window.bytesRead < window.run.bytes)], cursor);
  };

  // The kernel ends a batch early at a window that runs out, so each gets twice its share of the next one ahead.
  const lowBytes = Math.min(readBytes / 4, (2 * BATCH_BYTES) / runs.length + KIB);
  const topUp = (): void => {
    for (let index = 0, cursor = cursors.start / 4; index < runs.length; index++, cursor += CURSOR_WORDS) {
      const { words } = kernel;
      if (words[cursor + 2] && words[cursor + 1]! - words[cursor]! < lowBytes) refill(index);
    }
  };

  kernel.bytes.fill(0, cursors.start, cursors.end);
  runs.forEach((_, index) => refill(index));
  kernel.call.startMerge(cursors.start, runs.length, tree.start);
  for (let status = 0; status !== FINISHED;) {
    status = kernel.call.mergeRecords(cursors.start, runs.length, tree.start, out.start, out.capacity);
    const records = kernel.reportedRecords();
    if (records.count > 0)
      yield { ...records, groups: kernel.result("groups"), descents: kernel.result("descents") };
    if (status >= 0) refill(status);
    else topUp();
  }
}
