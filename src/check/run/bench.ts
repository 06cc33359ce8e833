// Runs single attempts of a job's tasks in this process, each in a private folder.
import { mkdirSync, mkdtempSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { type ByteSink, readAll } from "../../base/bytes.ts";
import { Counters } from "../../base/counters.ts";
import { filesIn, removeTree } from "../../base/files.ts";
import { openAsText } from "../../formats/file-text.ts";
import { newJobId } from "../../plan/plan.ts";
import { usableCores } from "../../runners/local/machine.ts";
import type { HotKey } from "../../shuffle/hot-keys.ts";
import { childOf, localLocation } from "../../storage/location.ts";
import type { Location } from "../../storage/storage.ts";
import { storageOf } from "../../storage/stores.ts";
import { type Stage, partName } from "../../task/attempt-name.ts";
import type { TaskContext } from "../../task/program.ts";
import { type ShippedFile, WorkFolder } from "../../task/work-folder.ts";
import { Kernel } from "../../wasm/kernel.ts";
import { decoded } from "../diff/legible.ts";
import type { Slice, StartedTask, Subject } from "../subject.ts";
import { type Gauge, heapGauge, processGauge } from "./gauge.ts";
import { MOST_OUTPUT_BYTES, tooMuchOutput } from "./records.ts";

const MOST_SLOTS = 8;

/** What the process that can stop this one needs to know. */
export type Activity =
  | { readonly kind: "attempt"; readonly id: number; readonly role: string; readonly isRunning: boolean }
  | { readonly kind: "group"; readonly pid: number; readonly isRunning: boolean };

export interface AttemptRequest {
  readonly role: "mapper" | "combiner" | "reducer";
  readonly task: number;
  readonly number: number;
  readonly reducers: number;
  readonly slice?: Slice;
  /** Shipped on top of the job's own. */
  readonly extraFiles?: readonly ShippedFile[];
  readonly measures?: boolean;
}

export interface Attempt<Value> {
  readonly value: Value;
  /** The records of its output files. */
  readonly output: readonly string[];
  readonly hotKeys: readonly HotKey[];
  readonly peakBytes: number;
}

interface Slot {
  readonly folder: string;
  readonly kernel: Kernel;
  readonly workFolder: WorkFolder;
}

export class Bench {
  attempts = 0;
  readonly #subject: Subject;
  readonly #folder: string;
  readonly #tell: (activity: Activity) => void;
  readonly #jobId = newJobId();
  readonly #free: (Slot | undefined)[];
  readonly #waiting: ((slot: Slot) => void)[] = [];

  constructor(subject: Subject, folder: string, tell: (activity: Activity) => void) {
    this.#subject = subject;
    this.#folder = folder;
    this.#tell = tell;
    // A typed task has the process's working folder and stdout to itself.
    this.#free = Array.from({
      length: subject.kind === "typed" ? 1 : Math.min(usableCores() + 1, MOST_SLOTS),
    });
  }

  async attempt<Value>(
    request: AttemptRequest,
    work: (task: StartedTask, gauge: Gauge | undefined) => Promise<Value>,
  ): Promise<Attempt<Value>> {
    const slot =
      this.#free.length > 0
        ? (this.#free.pop() ?? this.#newSlot())
        : await new Promise<Slot>((resolve) => this.#waiting.push(resolve));
    const activity = { kind: "attempt", id: this.attempts++, role: request.role } as const;
    try {
      const workFolder = request.extraFiles ? this.#newSlot(request.extraFiles).workFolder : slot.workFolder;
      await workFolder.reset();
      this.#tell({ ...activity, isRunning: true });
      return await this.#run(request, { ...slot, workFolder }, work);
    } finally {
      this.#tell({ ...activity, isRunning: false });
      const next = this.#waiting.shift();
      if (next) next(slot);
      else this.#free.push(slot);
    }
  }

  #newSlot(extraFiles: readonly ShippedFile[] = []): Slot {
    const folder = mkdtempSync(join(this.#folder, "task-"));
    const workFolder = new WorkFolder(join(folder, "work"), [...this.#subject.shipped, ...extraFiles]);
    return { folder, kernel: new Kernel(), workFolder };
  }

  async #run<Value>(
    request: AttemptRequest,
    { folder, kernel, workFolder }: Slot,
    work: (task: StartedTask, gauge: Gauge | undefined) => Promise<Value>,
  ): Promise<Attempt<Value>> {
    const [tempFolder, output] = [join(folder, "tmp"), join(folder, "output")];
    for (const own of [tempFolder, output]) {
      removeTree(own);
      mkdirSync(own);
    }
    kernel.reset();
    const stage: Stage = request.role === "reducer" ? "reduce" : "map";
    const attempt = { jobId: this.#jobId, stage, task: request.task, attempt: request.number };
    const outputFolder = localLocation(output);
    const createFile = (name: string): ByteSink =>
      bounded(storageOf(outputFolder).create(childOf(outputFolder, name)));
    using gauge = request.measures
      ? this.#subject.kind === "typed"
        ? heapGauge()
        : processGauge()
      : undefined;
    let hotKeys: readonly HotKey[] = [];
    const context: TaskContext = {
      kernel,
      attempt,
      tempFolder,
      outputFolder,
      createFile,
      workFolder: workFolder.path,
      scratchFolder: this.#folder,
      localOutputFolder: output,
      counters: new Counters(),
      async report(report) {
        if (report.kind === "hot-keys") hotKeys = report.keys;
      },
      adopt: (pid) => {
        gauge?.watch(pid);
        this.#tell({ kind: "group", pid, isRunning: true });
        return { [Symbol.dispose]: () => this.#tell({ kind: "group", pid, isRunning: false }) };
      },
      advance: async () => undefined,
      openSplit: ({ file, start, length }) => storageOf(file).open(file, start, start + length),
      createPart: (extension = "") => createFile(partName(attempt) + extension),
    };
    const task = await this.#subject.start(context, request.reducers, request.slice);
    const value = await work(task, gauge);
    gauge?.read();
    await task.program.finish?.();
    const showsMapOutput = request.reducers === 0 && this.#subject.reducers > 0;
    return {
      value,
      hotKeys,
      peakBytes: gauge?.peakBytes ?? 0,
      output: await this.#readOutput(output, showsMapOutput),
    };
  }

  /** A record in a subfolder starts with that folder's name. A file's own name follows the schedule. */
  async #readOutput(output: string, isPlainText: boolean): Promise<string[]> {
    let records: string[] = [];
    for (const [name] of filesIn(output).filter(([, stats]) => stats.isFile())) {
      const path = join(output, name);
      const subfolder = relative(output, dirname(path));
      if (/^[_.]/.test(subfolder) || /^[_.]/.test(basename(path))) continue;
      const file = localLocation(path);
      const rows =
        (isPlainText ? undefined : await this.#subject.readOutput?.(file, subfolder)) ??
        (await readLines(file));
      records = records.concat(subfolder ? rows.map((row) => `${subfolder}/: ${row}`) : rows);
    }
    return records;
  }
}

async function readLines(file: Location): Promise<string[]> {
  await using source = openAsText(file);
  const lines = decoded(await readAll(source)).split("\n");
  return lines.at(-1) === "" ? lines.slice(0, -1) : lines;
}

function bounded(sink: ByteSink): ByteSink {
  let written = 0;
  return {
    ...sink,
    write: (bytes) =>
      (written += bytes.length) > MOST_OUTPUT_BYTES ? Promise.reject(tooMuchOutput()) : sink.write(bytes),
  };
}
