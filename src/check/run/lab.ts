// Runs a whole job on some records under a schedule of the caller's choosing.
import { createHash } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { type Failure, HowdahError, toFailure } from "../../base/errors.ts";
import { allFinished } from "../../base/parallel.ts";
import type { HotKey } from "../../shuffle/hot-keys.ts";
import { withOrder } from "../../shuffle/order.ts";
import { displayed } from "../../storage/location.ts";
import { Kernel } from "../../wasm/kernel.ts";
import type { Records } from "../../wasm/records.ts";
import type { InputFile, Piece, Slice, Subject } from "../subject.ts";
import { type Activity, type Attempt, type AttemptRequest, Bench } from "./bench.ts";
import { NO_RECORDS, batchesOf, collect, merge, sortIntoPartitions } from "./records.ts";
import { type Schedule, reordered, slicesOf, twoSpills } from "./schedule.ts";

const READINGS_PER_REDUCER = 8;
const IDLE: Attempt<Buffer> = { value: NO_RECORDS, output: [], hotKeys: [], peakBytes: 0 };

export interface Outcome {
  readonly records: readonly string[];
  readonly failure?: Failure;
  readonly maps: readonly { file: InputFile; shuffled: Buffer; written: number; peakBytes: number }[];
  /** What each run of the combiner got and gave. */
  readonly combined: readonly { before: Buffer; after: Buffer }[];
  readonly reduces: readonly { input: Buffer; hotKeys: readonly HotKey[]; peakBytes: number }[];
}

export interface RunManner {
  /** Runs every task again, as a later attempt, though its result is known. */
  readonly isRetry?: boolean;
  readonly measures?: boolean;
}

type Run = Schedule &
  RunManner & { readonly number: number; readonly combined: Outcome["combined"][number][] };

export class Lab {
  readonly subject: Subject;
  readonly #bench: Bench;
  readonly #folder: string;
  readonly #sorter = new Kernel();
  readonly #merger = new Kernel();
  /** Schedules differ in one stage, so most of a run's tasks have been run before. */
  readonly #known = new Map<string, Promise<Attempt<Buffer>>>();
  #retries = 0;
  #merges = 0;
  #lastMerge: Promise<unknown> = Promise.resolve();

  constructor(subject: Subject, folder: string, tell: (activity: Activity) => void) {
    this.subject = subject;
    this.#folder = folder;
    this.#bench = new Bench(subject, folder, tell);
  }

  get attempts(): number {
    return this.#bench.attempts;
  }

  /** A job that fails is an outcome too, with what was known by then. */
  async run(pieces: readonly Piece[], schedule: Schedule, manner: RunManner = {}): Promise<Outcome> {
    const run: Run = { ...schedule, ...manner, number: manner.isRetry ? ++this.#retries : 0, combined: [] };
    const slices = slicesOf(pieces, schedule);
    let outcome: Outcome = { records: [], maps: [], combined: run.combined, reduces: [] };
    try {
      const mapped = await allFinished(slices.map((slice, task) => this.#map(slice, task, run)));
      const maps = mapped.map(({ value, output, peakBytes }, at) => ({
        file: slices[at]!.pieces[0]!.file,
        shuffled: value,
        written: output.length,
        peakBytes,
      }));
      outcome = { ...outcome, maps };
      const inputs = run.reducers > 0 ? await this.#shuffle(mapped, slices, run) : [];
      outcome = { ...outcome, reduces: inputs.map((input) => ({ input, hotKeys: [], peakBytes: 0 })) };
      const reduced = await allFinished(inputs.map((input, task) => this.#reduce(input, task, run)));
      return {
        ...outcome,
        records: [...mapped, ...reduced].flatMap(({ output }) => output),
        reduces: reduced.map(({ hotKeys, peakBytes }, at) => ({ input: inputs[at]!, hotKeys, peakBytes })),
      };
    } catch (error) {
      return { ...outcome, failure: toFailure(error) };
    }
  }

  async #map(slice: Slice, task: number, run: Run): Promise<Attempt<Buffer>> {
    const { pieces, from, to } = slice;
    const { file, offset } = pieces[0]!;
    const identity = [
      `${this.subject.files.indexOf(file)} ${offset} ${from} ${to}`,
      Buffer.concat(pieces.map(({ bytes }) => bytes)),
    ];
    try {
      return await this.#attempt(
        { role: "mapper", task, slice },
        run,
        identity,
        async ({ program, split, context }) => {
          if (run.reducers === 0) return program.mapToOutput(split!, context).then(() => NO_RECORDS);
          const { order } = this.subject.shuffle(run.reducers);
          return collect(context.kernel, withOrder(context.kernel, program.map(split!, context), order));
        },
      );
    } catch (error) {
      const failure = toFailure(error);
      // The few lines of a trial may well hold no match, where a real split would.
      if (this.subject.mapperIsGrep && failure.log?.length === 0) return IDLE;
      throw new HowdahError(this.#inUsersTerms(failure, file));
    }
  }

  /** A file that stood in for the input is gone by the time anyone reads this. */
  #inUsersTerms(failure: Failure, { split }: InputFile): Failure {
    const standIn = /\S*task-\w+\/sample\b/;
    return {
      ...failure,
      place: failure.place?.replace(standIn, () => `the sample of ${displayed(split.file)}`),
      hints: failure.hints?.filter((hint) => !standIn.test(hint)),
    };
  }

  /** Gives each reducer's input. */
  async #shuffle(mapped: readonly Attempt<Buffer>[], slices: readonly Slice[], run: Run): Promise<Buffer[]> {
    const own = this.subject.shuffle(run.reducers);
    const spec = { ...own, partitioner: run.partitioner ?? own.partitioner };
    const sort = (records: Buffer): Buffer[] =>
      sortIntoPartitions(this.#sorter, reordered(records, run.order), spec);
    if (!run.combining) return sort(Buffer.concat(mapped.map(({ value }) => value)));
    const outputs = await allFinished(
      mapped.map(({ value }, task) =>
        allFinished(sort(value).map((sorted) => this.#combineAll(sorted, slices[task]!, task, run))),
      ),
    );
    return allFinished(
      outputs[0]?.map((_, partition) => this.#merge(outputs.map((output) => output[partition]!))) ?? [],
    );
  }

  async #combineAll(sorted: Buffer, slice: Slice, task: number, run: Run): Promise<Buffer> {
    const combine = async (before: Buffer): Promise<Buffer> => {
      if (before.length === 0) return before;
      const { order } = this.subject.shuffle(run.reducers);
      const { value: after } = await this.#attempt(
        { role: "combiner", task, slice },
        run,
        [before],
        ({ program, split, context }) => {
          const { kernel } = context;
          return collect(
            kernel,
            withOrder(kernel, program.combine!(batchesOf(kernel, before), split!, context), order),
          );
        },
      ).catch((error: unknown) => {
        throw new HowdahError(this.#inUsersTerms(toFailure(error), slice.pieces[0]!.file));
      });
      run.combined.push({ before, after });
      return after;
    };
    if (run.combining === "once") return combine(sorted);
    const spills = twoSpills(sorted, run.combining === "first-spill" ? 1 : undefined).map(async (spill, at) =>
      at > 0 && run.combining === "first-spill" ? spill : combine(spill),
    );
    const merged = await this.#merge(await allFinished(spills));
    return run.combining === "again" ? combine(merged) : merged;
  }

  /** One at a time, since they share a kernel. */
  #merge(runs: readonly Buffer[]): Promise<Buffer> {
    const file = join(this.#folder, `merge-${this.#merges++}`);
    const merged = this.#lastMerge
      .then(() => merge(this.#merger, runs, file))
      .finally(() => rmSync(file, { force: true }));
    this.#lastMerge = merged.catch(() => undefined);
    return merged;
  }

  async #reduce(input: Buffer, task: number, run: Run): Promise<Attempt<Buffer>> {
    // Hadoop throws away what a script prints for an empty partition, and only a sample leaves one empty.
    if (input.length === 0 && (this.subject.kind === "streaming" || task > 0)) return IDLE;
    return this.#attempt({ role: "reducer", task }, run, [input], async ({ program, context }, gauge) => {
      function* batches(): Generator<Records> {
        const batchBytes = gauge && Math.ceil(input.length / READINGS_PER_REDUCER);
        for (const batch of batchesOf(context.kernel, input, batchBytes)) {
          yield batch;
          gauge?.read();
        }
      }
      const sorted = {
        [Symbol.iterator]: batches,
        async *[Symbol.asyncIterator]() {
          yield* batches();
        },
      };
      await program.reduce(sorted, context);
      return NO_RECORDS;
    });
  }

  #attempt(
    task: Pick<AttemptRequest, "role" | "task" | "slice">,
    { reducers, number, extraFiles, measures, isRetry }: Run,
    input: readonly (string | Buffer)[],
    work: Parameters<typeof Bench.prototype.attempt<Buffer>>[1],
  ): Promise<Attempt<Buffer>> {
    const start = (): Promise<Attempt<Buffer>> =>
      this.#bench.attempt({ ...task, reducers, number, extraFiles, measures }, work);
    if (isRetry || measures || extraFiles) return start();
    const hash = createHash("sha1").update(`${task.role} ${task.task} ${reducers} `);
    for (const part of input) hash.update(part);
    const key = hash.digest("base64");
    if (!this.#known.has(key)) this.#known.set(key, start());
    return this.#known.get(key)!;
  }
}
