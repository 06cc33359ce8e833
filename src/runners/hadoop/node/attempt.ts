// One attempt of a typed task on a cluster's node. It runs as on the local runner, on the node's own disk;
// only its input and its results cross Hadoop's pipes.
import { mkdirSync, readdirSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { jobError } from "../../../base/errors.ts";
import { removeTree } from "../../../base/files.ts";
import { KIB } from "../../../base/units.ts";
import type { CountedSplit } from "../../../job/engine/bad-records.ts";
import { typedProgram } from "../../../job/program.ts";
import type { MapOutput } from "../../../shuffle/map-output.ts";
import { LocalFile } from "../../../storage/local-file.ts";
import { localLocation } from "../../../storage/location.ts";
import type { AttemptName, Stage } from "../../../task/attempt-name.ts";
import type { TaskContext } from "../../../task/program.ts";
import { type TaskInput, type TaskResult, runTask } from "../../../task/run-task.ts";
import { Kernel } from "../../../wasm/kernel.ts";
import { Parcel, type SendParcel, parcelSender, receiveParcels } from "./parcels.ts";
import type { Reporter } from "./reporter.ts";
import { type NodeJob, OUTCOMES, type Outcome, type SplitNote, receive, send } from "./wire.ts";

const CHUNK_BYTES = 256 * KIB;

type Append = (name: string, bytes: Uint8Array) => void;

const appendToOutput: Append = (name, bytes) => send(Buffer.from(name), bytes);

export class NodeAttempt {
  readonly #job: NodeJob;
  readonly #reporter: Reporter;
  readonly #scratchFolder: string;
  readonly #outputFolder: string;

  constructor(job: NodeJob, reporter: Reporter, scratchFolder: string) {
    this.#job = job;
    this.#reporter = reporter;
    this.#scratchFolder = scratchFolder;
    this.#outputFolder = join(scratchFolder, "output");
    mkdirSync(this.#outputFolder);
  }

  async map(): Promise<void> {
    const { key: line, value: count } = receive()!;
    const [, note] = /^(?:[^\t]*\t){3}(.*)$/s.exec(line.toString())!;
    const { task, split: noted } = JSON.parse(note!) as SplitNote;
    const linesBefore = count.length > 0 ? Number(count.toString()) : undefined;
    const split: CountedSplit | undefined = noted && { ...noted, linesBefore };
    const attempt = this.#name("map", task);
    const result = split ? await this.#run(attempt, { stage: "map", split }) : { counters: [] };
    // A format may stop before the end of its range, and Hadoop fails a task that leaves input unread.
    while (receive());
    const { shuffle } = this.#job;
    if (!shuffle) return this.#finish(attempt, result);

    const sendParcel = parcelSender(task, shuffle.partitions);
    for (let partition = 0; task === 0 && partition < shuffle.partitions; partition++)
      sendParcel(partition, Parcel.wake);
    if (result.mapOutput) sendRuns(result.mapOutput, sendParcel);
    const courier = task % shuffle.partitions;
    sendTree(this.#outputFolder, "", (name, bytes) => sendParcel(courier, Parcel.file, name, bytes));
    sendParcel(courier, Parcel.outcome, "", this.#outcome(attempt, result));
  }

  async reduce(): Promise<void> {
    const attempt = this.#name("reduce", Number(process.env.mapreduce_task_partition));
    const runs = receiveParcels(join(this.#scratchFolder, "runs"), outcomesName(attempt));
    this.#finish(attempt, await this.#run(attempt, { stage: "reduce", runs }));
  }

  #name(stage: Stage, task: number): AttemptName {
    const attempt = Number(process.env.mapreduce_task_attempt_id!.split("_").at(-1));
    return { jobId: this.#job.jobId, stage, task, attempt };
  }

  #run(attempt: AttemptName, input: TaskInput): Promise<TaskResult> {
    const { program, shuffle } = this.#job;
    const openSplit = rangeReceiver();
    const workFolder = process.cwd();
    return runTask(
      (context) => typedProgram(program, { ...context, openSplit }),
      { attempt, input, shuffle, outputFolder: localLocation(this.#outputFolder) },
      {
        kernel: new Kernel(),
        workFolder,
        resetWorkFolder: additionsRemover(workFolder),
        tempFolder: this.#scratchFolder,
        scratchFolder: this.#scratchFolder,
        report: async (report) => this.#reporter.note(report),
        // YARN ends a container's processes itself.
        adopt: () => ({ [Symbol.dispose]: () => undefined }),
      },
    );
  }

  #finish(attempt: AttemptName, result: TaskResult): void {
    sendTree(this.#outputFolder, "", appendToOutput);
    appendToOutput(outcomesName(attempt), this.#outcome(attempt, result));
  }

  #outcome(attempt: AttemptName, { counters }: TaskResult): Buffer {
    const outcome: Outcome = { attempt, counters, reports: this.#reporter.kept };
    return Buffer.from(`${JSON.stringify(outcome)}\n`);
  }
}

function outcomesName({ task }: AttemptName): string {
  return `${OUTCOMES}/${task}`;
}

/** The shipped files are read-only here, so a task can only add to its folder. */
function additionsRemover(folder: string): () => void {
  const shipped = new Set(readdirSync(folder));
  return () => {
    for (const name of readdirSync(folder)) if (!shipped.has(name)) removeTree(join(folder, name));
  };
}

/** Opens a task's ranges, in the order in which Hadoop sends them. No chunk spans two. */
function rangeReceiver(): TaskContext["openSplit"] {
  let unreceived = 0;
  function nextChunk(): Buffer {
    const chunk = receive()?.value;
    if (!chunk?.length) throw jobError("Hadoop ended a task's input early.");
    unreceived -= chunk.length;
    return chunk;
  }

  return ({ length }) => {
    // A format may have stopped before the end of the last range.
    while (unreceived > 0) nextChunk();
    unreceived = length;
    let chunk: Buffer = Buffer.alloc(0);
    return {
      async read(space) {
        if (chunk.length === 0 && unreceived > 0) chunk = nextChunk();
        const count = chunk.copy(space());
        chunk = chunk.subarray(count);
        return count;
      },
      [Symbol.asyncDispose]: async () => undefined,
    };
  };
}

function sendRuns({ file, runs, largestRecord }: MapOutput, sendParcel: SendParcel): void {
  for (let at = 0; at < runs.length; at += 3) {
    const [partition, offset, bytes] = [runs[at]!, runs[at + 1]!, runs[at + 2]!];
    sendParcel(partition, Parcel.runStart, JSON.stringify({ bytes, largestRecord }));
    // Up to the next run, so that the checksums behind the records go too.
    const end = runs[at + 4] ?? statSync(file).size;
    for (const chunk of readRange(file, offset, end - offset))
      sendParcel(partition, Parcel.runBytes, "", chunk);
  }
}

function sendTree(root: string, name: string, append: Append): void {
  const path = join(root, name);
  const stats = statSync(path);
  if (stats.isDirectory()) {
    for (const child of readdirSync(path)) sendTree(root, posix.join(name, child), append);
    return;
  }
  if (name.includes(":"))
    throw jobError(
      `The job wrote ${name}, but Hadoop allows no ":" in a name.`,
      "Name the folder without it.",
    );
  for (const chunk of readRange(path, 0, stats.size)) append(name, chunk);
}

/** Gives at least one chunk, so that an empty file is made too. */
function* readRange(path: string, offset: number, bytes: number): Generator<Buffer> {
  using file = new LocalFile(path, "r");
  let done = 0;
  do {
    const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, bytes - done));
    file.read(chunk, offset + done);
    done += chunk.length;
    yield chunk;
  } while (done < bytes);
}
