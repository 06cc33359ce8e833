// A spill file is a series of runs. A run is one partition's sorted records, then its marks: a count
// and, for the end of each batch, the bytes, records and plain bytes so far, all as float64.
import { LocalFile } from "../storage/local-file.ts";
import type { Kernel } from "../wasm/kernel.ts";
import type { Records } from "../wasm/records.ts";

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

type Batch = Records & { readonly largestRecord?: number };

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

  async writeRun(batches: AsyncIterable<Batch> | Iterable<Batch>): Promise<Run> {
    const offset = this.#position;
    const marks: number[] = [];
    let [records, plainBytes, largestRecord] = [0, 0, 0];
    for await (const batch of batches) {
      this.#append(this.#kernel.view(batch));
      largestRecord = Math.max(largestRecord, batch.largestRecord ?? batch.end - batch.start);
      marks.push(this.#position - offset, (records += batch.count), (plainBytes += batch.plainBytes));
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

/** Opens the file for this one read, so that a merge of any width holds no descriptors. */
export function readRun(run: Run, position: number, target: Uint8Array): void {
  using file = new LocalFile(run.file, "r");
  file.read(target, run.offset + position);
}

/** The marks of a whole run, from its start to its end. */
export function readMarks(run: Run): Mark[] {
  const count = new Float64Array(1);
  readRun(run, run.bytes, new Uint8Array(count.buffer));
  const values = new Float64Array(3 * count[0]!);
  readRun(run, run.bytes + count.byteLength, new Uint8Array(values.buffer));
  const marks = [RUN_START];
  for (let at = 0; at < values.length; at += 3) {
    marks.push({ bytes: values[at]!, records: values[at + 1]!, plainBytes: values[at + 2]! });
  }
  return marks;
}
