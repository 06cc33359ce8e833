import type { Job } from "./job.ts";

/** The output of a finished step: records of type `R`, in a folder that lasts until the flow ends. */
export interface Dataset<R> {
  /** Pass this in place of the dataset to read it with some other format. */
  readonly path: string;
  /** One of the step's counters, or 0. */
  counter(group: string, name: string): number;
  /** Reads the records, part by part, in the flow's own process. */
  records(): AsyncIterable<R>;
  /** Frees its disk space early, as in a long loop. */
  delete(): Promise<void>;
}

/** Paths, globs and outputs of earlier steps. */
export type StepInput<R> = string | Dataset<R> | readonly (string | Dataset<R>)[];

export interface StepOptions {
  /** Shown in progress, and part of the name of the step's folder. */
  readonly name?: string;
  readonly reducers?: number;
  /** Properties, on top of the flow's. */
  readonly settings?: Readonly<Record<string, string | number | boolean>>;
  /** Side files by the name that tasks know them by, on top of the flow's. */
  readonly files?: Readonly<Record<string, string | Dataset<unknown>>>;
}

export interface JobStepOptions extends StepOptions {
  /** The job's `args`. The default is the flow's. */
  readonly args?: readonly (string | number)[];
}

export interface StreamingStep extends StepOptions {
  readonly input: StepInput<string>;
  readonly mapper?: string;
  readonly combiner?: string;
  readonly reducer?: string;
  readonly partitioner?: string;
  /** Variables for the commands, as with `-cmdenv`. */
  readonly environment?: Readonly<Record<string, string>>;
}

export interface FlowContext {
  /** The paths given with a plain `-i`. */
  readonly input: readonly string[];
  /** The paths given with `-i NAME=PATH`. */
  readonly inputs: (name: string) => readonly string[];
  readonly args: readonly string[];
  readonly settings: Readonly<Record<string, string | undefined>>;
  /** Runs a job or join that the flow's file defines or imports, outside any function. */
  readonly run: <Inputs, Out>(
    job: Job<Inputs, Out>,
    inputs: NoInfer<{ readonly [Name in keyof Inputs]: StepInput<Inputs[Name]> }>,
    options?: JobStepOptions,
  ) => Promise<Dataset<Out>>;
  readonly streaming: (step: StreamingStep) => Promise<Dataset<string>>;
}

/** One dataset becomes the output folder; several become subfolders of it. */
export type FlowResult = Dataset<unknown> | Readonly<Record<string, Dataset<unknown>>>;

export type FlowFunction = (context: FlowContext) => Promise<FlowResult>;

export interface Flow {
  readonly steps: FlowFunction;
}

/**
 * Defines a flow of steps. Steps that are started together share the workers, and a failure stops them all.
 *
 * @example
 * export default flow(async ({ input, run }) => {
 *   const counts = await run(countWords, { input });
 *   return run(rankWords, { input: counts });
 * });
 */
export function flow(steps: FlowFunction): Flow {
  if (typeof steps !== "function") throw new TypeError("flow() takes an async function.");
  return { steps };
}

export function isFlow(value: unknown): value is Flow {
  return typeof (value as Partial<Flow> | undefined)?.steps === "function";
}
