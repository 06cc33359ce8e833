import { cpSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { removeTree } from "../../base/files.ts";
import { killGroup } from "../../base/process-group.ts";
import type { Plan, ProgramSpec } from "../../plan/plan.ts";
import { localLocation } from "../../storage/location.ts";
import { streamingProgram } from "../../streaming/program.ts";
import type { AttemptName } from "../../task/attempt-name.ts";
import type { Program, Report, TaskContext } from "../../task/program.ts";
import { type TaskInput, type TaskResult, runTask } from "../../task/run-task.ts";
import { WorkFolder } from "../../task/work-folder.ts";
import { Kernel } from "../../wasm/kernel.ts";

export interface SoloTask {
  readonly attempt: AttemptName;
  readonly input: TaskInput;
  /** Gets the folders `work`, `tmp` and `output`. */
  readonly folder: string;
  /** Stands in for the plan's. */
  readonly program?: ProgramSpec;
  /** Called just before the user's code is loaded. */
  readonly onStart?: (context: TaskContext) => void;
  readonly onReport?: (report: Report) => void;
}

/** Runs a plan's tasks one at a time in this very process, where a debugger can reach them. */
export class Solo implements Disposable {
  readonly #plan: Plan;
  readonly #scratchFolder: string;
  readonly #signal: AbortSignal;
  readonly #kernel = new Kernel();
  readonly #groups = new Set<number>();
  readonly #workFolders = new Map<string, WorkFolder>();

  constructor(plan: Plan, scratchFolder: string, signal: AbortSignal) {
    this.#plan = plan;
    this.#scratchFolder = scratchFolder;
    this.#signal = signal;
    signal.addEventListener("abort", () => this[Symbol.dispose]());
  }

  /** Puts copies in place of the links to unpacked archives, which go when this process does. */
  keepArchives(folder: string): void {
    for (const { source, name } of this.#plan.shipped.filter(({ archive }) => archive)) {
      removeTree(join(folder, "work", name));
      cpSync(source, join(folder, "work", name), { recursive: true, verbatimSymlinks: true });
    }
  }

  async run({ attempt, input, folder, program, onStart, onReport }: SoloTask): Promise<TaskResult> {
    this.#signal.throwIfAborted();
    const work = this.#workFolders.get(folder) ?? new WorkFolder(join(folder, "work"), this.#plan.shipped);
    this.#workFolders.set(folder, work);
    await work.reset();
    const tempFolder = join(folder, "tmp");
    removeTree(tempFolder);
    mkdirSync(tempFolder);
    this.#kernel.reset();

    const load = async (context: TaskContext): Promise<Program> => {
      const spec = program ?? this.#plan.program;
      onStart?.(context);
      if (spec.kind === "streaming") return streamingProgram(spec);
      return (await import("../../job/program.ts")).typedProgram(spec, context);
    };
    const outputFolder = localLocation(join(folder, "output"));
    const launchFolder = process.cwd();
    try {
      return await runTask(
        load,
        { attempt, input, shuffle: this.#plan.reduce?.shuffle, outputFolder },
        {
          kernel: this.#kernel,
          workFolder: work.path,
          resetWorkFolder: () => work.reset(),
          tempFolder,
          scratchFolder: this.#scratchFolder,
          signal: this.#signal,
          report: async (report) => onReport?.(report),
          adopt: (pid) => {
            this.#groups.add(pid);
            return { [Symbol.dispose]: () => void this.#groups.delete(pid) };
          },
        },
      );
    } finally {
      // A typed task takes over the folder and the output of its process, which a worker never needs back.
      process.chdir(launchFolder);
      for (const stream of [process.stdout, process.stderr]) Reflect.deleteProperty(stream, "write");
    }
  }

  [Symbol.dispose](): void {
    for (const pid of this.#groups) killGroup(pid);
  }
}
