import { join } from "node:path";
import type { CounterList } from "../../base/counters.ts";
import { HowdahError, toFailure } from "../../base/errors.ts";
import { filesIn } from "../../base/files.ts";
import { plural } from "../../base/units.ts";
import type { AttemptView, JobView } from "../../history/view.ts";
import type { Plan, ProgramSpec } from "../../plan/plan.ts";
import { type MapOutput, ShuffleIndex } from "../../shuffle/map-output.ts";
import type { AttemptName } from "../../task/attempt-name.ts";
import type { Report } from "../../task/program.ts";
import type { TaskInput } from "../../task/run-task.ts";
import { Restorer, type Surroundings } from "./restore.ts";
import { makeSaveFolder, saveTask, scriptOf } from "./save.ts";
import { Solo } from "./solo.ts";

export interface ReplayRequest extends Surroundings {
  readonly view: JobView;
  readonly attempt: AttemptView;
  /** An absolute path. The task's stdin and variables are saved there, and its script is not run, unless it is a combiner. */
  readonly saveTo?: string;
  /** Called once the task's input is ready, just before its code is loaded. */
  onStart(): void;
  onReport(report: Report): void;
}

export interface Replayed {
  readonly counters: CounterList;
  /** What the task put out, in the replay's own folder. */
  readonly files: readonly string[];
}

/** Runs one recorded task again. It writes nowhere but in the request's folders. Gives nothing if it only saved. */
export async function replay(request: ReplayRequest): Promise<Replayed | undefined> {
  const { view, saveTo, signal } = request;
  const { stage, task, number } = request.attempt;
  const plan = await new Restorer(request).restore(view, stage === "map" ? task : undefined);
  if (saveTo !== undefined) {
    scriptOf(plan, request.attempt);
    makeSaveFolder(saveTo);
  }
  using solo = new Solo(plan, request.folder, signal);
  // A task that ran in pieces is replayed whole: its code could not tell the difference.
  const attempt: AttemptName = { jobId: plan.jobId, stage, task, attempt: number };
  const input: TaskInput =
    stage === "map" ? { stage, split: plan.map.splits[0]! } : await reducerInput(solo, plan, request);
  if (saveTo !== undefined) {
    const note = await saveTask(solo, scriptOf(plan, request.attempt), { attempt, input, folder: saveTo });
    if (note) request.say(note);
    return undefined;
  }

  const folder = join(request.folder, "task");
  const { counters, mapOutput } = await solo.run({
    attempt,
    input,
    folder,
    onStart: () => request.onStart(),
    onReport: (report) => request.onReport(report),
  });
  const shown = mapOutput ? await renderMapOutput(solo, plan, mapOutput, request.folder) : folder;
  const output = join(shown, "output");
  const files = filesIn(output).flatMap(([name, stats]) => (stats.isFile() ? join(output, name) : []));
  return { counters, files };
}

/** The spills are long gone, so every map runs again, under the number of the attempt that counted. */
async function reducerInput(solo: Solo, plan: Plan, request: ReplayRequest): Promise<TaskInput> {
  const [numbers, failed] = [new Map<number, number>(), new Set<number>()];
  for (const { stage, state, task, number } of request.view.attempts.values()) {
    if (stage === "map" && state === "SUCCEEDED") numbers.set(task, number);
    if (stage === "map" && state === "FAILED") failed.add(task);
  }
  const wasGivenUp = (task: number): boolean =>
    !request.view.cluster && failed.has(task) && !numbers.has(task);
  const splits = plan.map.splits.filter(({ task }) => !wasGivenUp(task));
  request.say(`Running ${plural(splits.length, "map task")} again to make the reducer's input.`);
  const outputs: MapOutput[] = [];
  for (const split of splits) {
    const attempt = {
      jobId: plan.jobId,
      stage: "map",
      task: split.task,
      attempt: numbers.get(split.task) ?? 0,
    } as const;
    const folder = join(request.folder, "maps");
    const { mapOutput } = await solo
      .run({ attempt, input: { stage: "map", split }, folder })
      .catch((error: unknown) => {
        const failure = toFailure(error);
        throw new HowdahError({
          ...failure,
          message: `Map task ${split.task} fails now. ${failure.message}`,
        });
      });
    outputs.push(mapOutput!);
  }
  const index = new ShuffleIndex(outputs, plan.reduce!.shuffle.partitions);
  return { stage: "reduce", runs: index.runsOf(request.attempt.task) };
}

/** Writes a Streaming map's spills as lines, a file for each partition. A typed job's hold no text. */
async function renderMapOutput(solo: Solo, plan: Plan, output: MapOutput, root: string): Promise<string> {
  const folder = join(root, "rendered");
  if (plan.program.kind !== "streaming") return folder;
  const program: ProgramSpec = {
    ...plan.program,
    reducer: undefined,
    outputFormat: undefined,
    outputCodec: undefined,
    outputSeparator: "\t",
  };
  const index = new ShuffleIndex([output], plan.reduce!.shuffle.partitions);
  for (const [task, bytes] of index.partitionBytes.entries()) {
    const attempt = { jobId: plan.jobId, stage: "reduce", task, attempt: 0 } as const;
    if (bytes > 0)
      await solo.run({ attempt, input: { stage: "reduce", runs: index.runsOf(task) }, folder, program });
  }
  return folder;
}
