// A spill file is a series of runs. A run is:
//   one partition's sorted records;
//   a uint32 checksum for each block of them, so that any range can be checked before it is used;
//   the count of its marks and their checksum, as uint32;
//   the marks: for a place every 64 KiB and for its end, the bytes, records and plain bytes so far, as float64.
import { HowdahError, errorCode } from "../base/errors.ts";
import { KIB } from "../base/units.ts";
import { LocalFile } from "../storage/local-file.ts";
import { type Kernel, Region } from "../wasm/kernel.ts";
import type { RecordStream, Span } from "../wasm/records.ts";
import { stretchesOf } from "./stretches.ts";

export interface Run {
  readonly file: string;
  readonly offset: number;
  readonly bytes: number;
  /** No record of the run is larger. */
  readonly largestRecord: number;
  /** The run as it was written, if this is a range of it. */
  readonly whole?: { readonly offset: number; readonly bytes: number };
}

/** A position between two records of a run, with the totals before it. */
export interface Mark {
  readonly bytes: number;
  readonly records: number;
  readonly plainBytes: number;
}

/** A run's marks, from its start to its end. They stay plain numbers, since a gigabyte has 16,000. */
export interface Marks {
  readonly length: number;
  at(index: number): Mark;
}

export const RUN_START: Mark = { bytes: 0, records: 0, plainBytes: 0 };

export const BLOCK_BYTES = 4 * KIB;
const MAX_OPEN_FILES = 64;

export class SpillWriter implements Disposable {
  /** Repeats included. */
  records = 0;
  /** What expanding the repeats so far would add. */
  readonly repeats = { records: 0, plainBytes: 0, bytes: 0 };
  /** Of all records written, in their order. */
  digest = 0;
  readonly #kernel: Kernel;
  readonly #path: string;
  /** The start of a block that the last batch left unfinished. */
  readonly #carried: Region;
  /** The checksums of the run that is being written. */
  readonly #sums: Region;
  #blocks = 0;
  #file: LocalFile | undefined;
  #position = 0;

  constructor(kernel: Kernel, path: string) {
    this.#kernel = kernel;
    this.#path = path;
    this.#carried = new Region(kernel, BLOCK_BYTES);
    this.#sums = new Region(kernel, BLOCK_BYTES);
  }

  async writeRun(batches: RecordStream): Promise<Run> {
    const kernel = this.#kernel;
    const offset = this.#position;
    const marks: number[] = [];
    this.#blocks = 0;
    let [records, plainBytes, largestRecord] = [0, 0, 0];
    for await (const batch of batches) {
      for (const stretch of stretchesOf(kernel, batch)) {
        const { repeats } = stretch;
        records += stretch.count + repeats.records;
        plainBytes += stretch.plainBytes + repeats.plainBytes;
        this.repeats.records += repeats.records;
        this.repeats.plainBytes += repeats.plainBytes;
        this.repeats.bytes += repeats.bytes;
        largestRecord = Math.max(largestRecord, stretch.largestRecord);
        marks.push(this.#position - offset + stretch.end - batch.start, records, plainBytes);
      }
      this.#sumBatch(batch, (this.#position - offset) % BLOCK_BYTES);
      this.#append(kernel.view(batch));
    }
    const bytes = this.#position - offset;
    this.#sum(this.#carried.start, bytes % BLOCK_BYTES);
    const sums = { start: this.#sums.start, end: this.#sums.start + 4 * this.#blocks };
    this.digest = kernel.call.checksum(sums.start, sums.end, this.digest);
    const markBytes = new Uint8Array(Float64Array.from(marks).buffer);
    const head = new Uint8Array(Int32Array.of(marks.length / 3, checksumOf(kernel, markBytes)).buffer);
    this.#append(Buffer.concat([kernel.view(sums), head, markBytes]));
    this.records += records;
    return { file: this.#path, offset, bytes, largestRecord };
  }

  [Symbol.dispose](): void {
    this.#carried[Symbol.dispose]();
    this.#sums[Symbol.dispose]();
    this.#file?.[Symbol.dispose]();
  }

  #sumBatch({ start, end }: Span, carriedBytes: number): void {
    const carried = this.#carried.start;
    let at = start;
    if (carriedBytes > 0) {
      at = Math.min(end, start + BLOCK_BYTES - carriedBytes);
      this.#kernel.bytes.copyWithin(carried + carriedBytes, start, at);
      if (carriedBytes + at - start === BLOCK_BYTES) this.#sum(carried, BLOCK_BYTES);
    }
    const rest = end - ((end - at) % BLOCK_BYTES);
    this.#sum(at, rest - at);
    this.#kernel.bytes.copyWithin(carried, rest, end);
  }

  #sum(start: number, bytes: number): void {
    const first = this.#blocks;
    this.#blocks += Math.ceil(bytes / BLOCK_BYTES);
    const sums = this.#sums.reserve(4 * this.#blocks, 4 * first);
    this.#kernel.call.storeChecksums(start, start + bytes, BLOCK_BYTES, first, sums + 4 * first);
  }

  #append(bytes: Uint8Array): void {
    (this.#file ??= new LocalFile(this.#path, "w")).write(bytes, this.#position);
    this.#position += bytes.length;
  }
}

/** Reads runs, and gives out no byte unchecked. Only a few files stay open, however wide the merge. */
export class SpillReader implements Disposable {
  readonly #kernel: Kernel;
  readonly #open = new Map<string, LocalFile>();
  /** For a block of which only a part is wanted. */
  readonly #block: Region;
  readonly #sums: Region;

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
    this.#block = new Region(kernel, BLOCK_BYTES);
    this.#sums = new Region(kernel, BLOCK_BYTES);
  }

  /** Quickest when it starts and ends where a block or the run does. */
  read(run: Run, position: number, { start, end }: Span): void {
    const whole = run.whole ?? run;
    const from = run.offset - whole.offset + position;
    const to = from + end - start;
    const first = Math.floor(from / BLOCK_BYTES);
    const sumBytes = 4 * (Math.ceil(to / BLOCK_BYTES) - first);
    const sums = this.#sums.reserve(sumBytes);
    const kernel = this.#kernel;
    this.#readFile(
      run,
      whole.offset + whole.bytes + 4 * first,
      kernel.view({ start: sums, end: sums + sumBytes }),
    );
    const readBlocks = (at: number, bytes: number, target: number): void => {
      this.#readFile(run, whole.offset + at, kernel.view({ start: target, end: target + bytes }));
      const block = at / BLOCK_BYTES;
      if (
        !kernel.call.matchesChecksums(target, target + bytes, BLOCK_BYTES, block, sums + 4 * (block - first))
      )
        throw lostSpill(run, "is damaged");
    };

    const wholeBlocksEnd = to === whole.bytes ? to : to - (to % BLOCK_BYTES);
    for (let at = from; at < to;) {
      const skipped = at % BLOCK_BYTES;
      if (skipped === 0 && at < wholeBlocksEnd) {
        readBlocks(at, wholeBlocksEnd - at, start + at - from);
        at = wholeBlocksEnd;
        continue;
      }
      const bytes = Math.min(BLOCK_BYTES, whole.bytes - at + skipped);
      readBlocks(at - skipped, bytes, this.#block.start);
      const [source, wanted] = [this.#block.start + skipped, Math.min(bytes - skipped, to - at)];
      this.#kernel.bytes.copyWithin(start + at - from, source, source + wanted);
      at += wanted;
    }
  }

  /** Of a whole run. */
  marks(run: Run): Marks {
    const position = run.offset + run.bytes + 4 * Math.ceil(run.bytes / BLOCK_BYTES);
    const head = new Int32Array(2);
    this.#readFile(run, position, new Uint8Array(head.buffer));
    const [count = 0, sum] = head;
    if (count < 0 || count > run.bytes) throw lostSpill(run, "is damaged");
    const values = new Float64Array(3 * count);
    this.#readFile(run, position + head.byteLength, new Uint8Array(values.buffer));
    if (checksumOf(this.#kernel, new Uint8Array(values.buffer)) !== sum) throw lostSpill(run, "is damaged");
    return {
      length: count + 1,
      at: (index) =>
        index === 0
          ? RUN_START
          : {
              bytes: values[3 * index - 3]!,
              records: values[3 * index - 2]!,
              plainBytes: values[3 * index - 1]!,
            },
    };
  }

  [Symbol.dispose](): void {
    this.#block[Symbol.dispose]();
    this.#sums[Symbol.dispose]();
    for (const file of this.#open.values()) file[Symbol.dispose]();
  }

  #readFile(run: Run, position: number, target: Uint8Array): void {
    try {
      const kept = this.#open.get(run.file);
      if (kept) return kept.read(target, position);
      const file = new LocalFile(run.file, "r");
      if (this.#open.size < MAX_OPEN_FILES) this.#open.set(run.file, file);
      using _brief = this.#open.has(run.file) ? undefined : file;
      file.read(target, position);
    } catch (error) {
      if (error instanceof HowdahError) throw lostSpill(run, "is cut short");
      if (errorCode(error) === "ENOENT") throw lostSpill(run, "is missing");
      throw errorCode(error) === "EIO" ? lostSpill(run, "cannot be read") : error;
    }
  }
}

function checksumOf(kernel: Kernel, bytes: Uint8Array): number {
  using copy = Region.holding(kernel, bytes);
  return kernel.call.checksum(copy.start, copy.end, 0);
}

function lostSpill({ file }: Run, how: string): HowdahError {
  return new HowdahError({
    kind: "job",
    message: `The spill file ${file} ${how}.`,
    hints: ["Check the disk, or choose another: -D mapreduce.cluster.local.dir=FOLDER"],
    retry: "never",
    isExternal: true,
    lostSpill: file,
  });
}
