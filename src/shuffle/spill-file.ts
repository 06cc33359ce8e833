// A spill file is a series of runs. A run is one partition's sorted records, then its marks: a count
// and, for a place every 64 KiB and for its end, the bytes, records and plain bytes so far, all as float64.
import { KIB } from "../base/units.ts";
import { LocalFile } from "../storage/local-file.ts";
import type { Kernel } from "../wasm/kernel.ts";
import type { RecordStream } from "../wasm/records.ts";

export interface Run {
  readonly file: string;
  readonly offset: number;
  readonly bytes: number;
  /** No record of the run is larger. */
  readonly largestRecord: number;
}

/** A position between two records of a run, with the totals before it. */
export interface Mark {
  readonly bytes: number;
  readonly records: number;
  readonly plainBytes: number;
}

export const RUN_START: Mark = { bytes: 0, records: 0, plainBytes: 0 };

const MARK_BYTES = 64 * KIB;
const MAX_OPEN_FILES = 64;

export class SpillWriter implements Disposable {
  records = 0;
  readonly #kernel: Kernel;
  readonly #path: string;
  #file: LocalFile | undefined;
  #position = 0;

  constructor(kernel: Kernel, path: string) {
    this.#kernel = kernel;
    this.#path = path;
  }

  async writeRun(batches: RecordStream): Promise<Run> {
    const kernel = this.#kernel;
    const offset = this.#position;
    const marks: number[] = [];
    let [records, plainBytes, largestRecord] = [0, 0, 0];
    for await (const batch of batches) {
      for (let at = batch.start; at < batch.end;) {
        kernel.call.fitRecords(at, batch.end, MARK_BYTES, true);
        at = kernel.result("end");
        records += kernel.result("count");
        plainBytes += kernel.result("plainBytes");
        largestRecord = Math.max(largestRecord, kernel.result("largestRecord"));
        marks.push(this.#position - offset + at - batch.start, records, plainBytes);
      }
      this.#append(kernel.view(batch));
    }
    const bytes = this.#position - offset;
    this.#append(new Uint8Array(Float64Array.from([marks.length / 3, ...marks]).buffer));
    this.records += records;
    return { file: this.#path, offset, bytes, largestRecord };
  }

  [Symbol.dispose](): void {
    this.#file?.[Symbol.dispose]();
  }

  #append(bytes: Uint8Array): void {
    (this.#file ??= new LocalFile(this.#path, "w")).write(bytes, this.#position);
    this.#position += bytes.length;
  }
}

/** Reads runs. Only a few files stay open, so that a merge of any width needs few descriptors. */
export class SpillReader implements Disposable {
  readonly #open = new Map<string, LocalFile>();

  read(run: Run, position: number, target: Uint8Array): void {
    if (!this.#open.has(run.file) && this.#open.size < MAX_OPEN_FILES) {
      this.#open.set(run.file, new LocalFile(run.file, "r"));
    }
    using brief = this.#open.has(run.file) ? undefined : new LocalFile(run.file, "r");
    (brief ?? this.#open.get(run.file)!).read(target, run.offset + position);
  }

  /** The marks of a whole run, from its start to its end. */
  marks(run: Run): Mark[] {
    const count = new Float64Array(1);
    this.read(run, run.bytes, new Uint8Array(count.buffer));
    const values = new Float64Array(3 * count[0]!);
    this.read(run, run.bytes + count.byteLength, new Uint8Array(values.buffer));
    const marks = [RUN_START];
    for (let at = 0; at < values.length; at += 3) {
      marks.push({ bytes: values[at]!, records: values[at + 1]!, plainBytes: values[at + 2]! });
    }
    return marks;
  }

  [Symbol.dispose](): void {
    for (const file of this.#open.values()) file[Symbol.dispose]();
  }
}
