// What every command that runs jobs shares: flags, signals, history, notes and the outcome.
import { type Failure, toFailure } from "../base/errors.ts";
import { exitNow } from "../base/exit.ts";
import { STOP_SIGNALS, abandonRequestsAt } from "../base/signals.ts";
import type { OptionTable, Options } from "../hadoop/options.ts";
import type { Secrets } from "../history/secrets.ts";
import { secretsOf } from "../history/setup.ts";
import { withDiagnosis } from "../plan/diagnosis.ts";
import type { JobEvent, JobResult, Runner } from "../plan/events.ts";
import type { Plan } from "../plan/plan.ts";
import { exitStatusOf } from "./failure.ts";
import { HISTORY_FLAGS, type Recorder, startRecorder } from "./history-flags.ts";
import { printOutcomeAsJson } from "./json.ts";
import { RUNNER_FLAGS, chooseRunner } from "./runner-flags.ts";

/** Howdah's own flags, which every kind of job takes. */
export const JOB_FLAGS = {
  ...RUNNER_FLAGS,
  "--overwrite": { help: "Replace an earlier job's output once this one has succeeded" },
  ...HISTORY_FLAGS,
  "--quiet": { help: "Print only errors" },
  "--json": { help: "Print the outcome as JSON on stdout" },
} as const satisfies OptionTable<string>;

/** How a command speaks. */
export interface Voice {
  warn(text: string): void;
  /** Returns what shows a job's events. `output` is the folder as the user wrote it. */
  follow(plan: Plan, output: string, step: string | undefined): Promise<(event: JobEvent) => void>;
  /** `wasFollowed` says whether the job's events have told of the failure already. */
  fail(failure: Failure, wasFollowed: boolean): void;
}

export interface PlanRun {
  /** Absent for the run that writes the user's output. */
  readonly step?: string;
  readonly signal?: AbortSignal;
  readonly onEvent?: (event: JobEvent) => void;
}

export interface Launcher {
  readonly runner: Runner;
  /** Aborted by a signal, or by someone who kills the job by its id. */
  readonly signal: AbortSignal;
  /** Until this is disposed of, a signal ends the process at once. */
  readonly releaseSignals: () => Disposable;
  /** Tells of a failure and ends the process, for a command that can no longer return. */
  readonly quit: (failure: Failure) => never;
  readonly run: (plan: Plan, options: PlanRun) => Promise<JobResult>;
}

export interface JobCommand {
  readonly isQuiet: boolean;
  /** Shows each text once. */
  readonly warn: (text: string) => void;
  readonly launch: (options: Options<keyof typeof JOB_FLAGS>, output: string) => Promise<Launcher>;
}

/** Returns the exit status. `work` gives no result if it ran nothing, as for its help. */
export async function runJobCommand(
  args: readonly string[],
  voice: Voice,
  work: (command: JobCommand) => Promise<JobResult | undefined>,
): Promise<number> {
  // Looked for by hand, since they also decide how a mistake in the other options is told.
  const [isQuiet, isJson] = [args.includes("--quiet"), args.includes("--json")];
  const warnings = new Set<string>();
  const isNews = (text: string): boolean => warnings.size < warnings.add(text).size;
  const controller = new AbortController();
  abandonRequestsAt(controller.signal);
  const abort = (): void => controller.abort();
  const setHandlers = (how: "on" | "off"): void => STOP_SIGNALS.forEach((name) => process[how](name, abort));
  function releaseSignals(): Disposable {
    // A container's first process ignores a signal that it has no handler for.
    if (process.pid === 1) return { [Symbol.dispose]: () => undefined };
    setHandlers("off");
    return { [Symbol.dispose]: () => setHandlers("on") };
  }
  let mainPlan: Plan | undefined;
  let recorder: Recorder | undefined;
  const failedPlans = new Set<Plan>();
  /** A failure repeats commands and logs, and often ends up in a CI log or a ticket. */
  const masked = (failure: Failure): Failure =>
    secretsOf(mainPlan ? [mainPlan, ...failedPlans] : failedPlans).mask(failure);

  function fail(cause: Failure, nextSteps: readonly string[] = []): number {
    const { hints = [], ...rest } = masked(cause);
    const failure = { ...rest, hints: [...hints, ...nextSteps] };
    voice.fail(failure, mainPlan !== undefined && !isQuiet);
    if (isJson) printOutcomeAsJson({ plan: mainPlan, warnings, failure });
    return exitStatusOf(failure);
  }

  function quit(failure: Failure): never {
    void recorder?.close(failure);
    return exitNow(fail(failure));
  }

  async function launch(options: Options<keyof typeof JOB_FLAGS>, output: string): Promise<Launcher> {
    const runner = await chooseRunner(options);
    if (!options.has("--dry-run")) recorder = await startRecorder(options, output, abort);
    setHandlers("on");
    async function run(
      plan: Plan,
      { step, signal = controller.signal, onEvent }: PlanRun,
    ): Promise<JobResult> {
      if (step === undefined) mainPlan = plan;
      const record = recorder?.follow(plan, step);
      const show = isQuiet ? undefined : await voice.follow(plan, output, step);
      let secrets: Secrets | undefined;
      const tell = (told: JobEvent): void => {
        const event = told.kind === "warning" ? (secrets ??= secretsOf([plan])).mask(told) : told;
        if (event.kind === "warning" && !isNews(event.text)) return;
        record?.(event);
        onEvent?.(event);
        if (event.kind !== "attempt-failed" && event.kind !== "job-failed") return show?.(event);
        failedPlans.add(plan);
        show?.({ ...event, failure: masked(event.failure) });
      };
      return runner.run(plan, { signal, onEvent: withDiagnosis(plan, tell) });
    }
    return { runner, signal: controller.signal, releaseSignals, quit, run };
  }

  function warn(told: string): void {
    const { text } = secretsOf([]).mask({ text: told });
    if (isNews(text) && !isQuiet) voice.warn(text);
  }

  try {
    // From then on a signal has no job to stop, so it ends the process.
    const result = await work({ isQuiet, warn, launch }).finally(() => setHandlers("off"));
    if (isJson && result) printOutcomeAsJson({ plan: mainPlan, warnings, result });
    await recorder?.close();
    return 0;
  } catch (error) {
    const cause = toFailure(error);
    return fail(cause, await recorder?.close(cause));
  }
}
