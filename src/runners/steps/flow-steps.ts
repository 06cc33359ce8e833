import { readFileSync } from "node:fs";
import { Counters, SKIPPED_RECORDS } from "../../base/counters.ts";
import { HowdahError, toFailure, usageError } from "../../base/errors.ts";
import type { Configuration } from "../../config/configuration.ts";
import { type Definition, definitionOf } from "../../job/definition.ts";
import { SKIPPED_FOLDER } from "../../job/engine/bad-records.ts";
import { userFailure } from "../../job/engine/user-error.ts";
import type {
  Flow,
  FlowContext,
  JobStepOptions,
  StepInput,
  StepOptions,
  StreamingStep,
} from "../../job/flow.ts";
import type { InputFile } from "../../job/formats/format.ts";
import { checkOptions } from "../../job/formats/options.ts";
import type { Bundle } from "../../job/load/evaluate.ts";
import { flowVariablesCheck } from "../../job/load/flow-variables.ts";
import { show } from "../../job/types/type.ts";
import type { JobResult } from "../../plan/events.ts";
import { planShipping } from "../../plan/shipping.ts";
import { reducerCount } from "../../plan/shuffle-settings.ts";
import { streamingPlanner } from "../../plan/streaming-java.ts";
import { findInputs } from "../../plan/typed-plan.ts";
import { copyTree } from "../../storage/copy-tree.ts";
import { escapeGlob } from "../../storage/glob.ts";
import { childOf, nameOf } from "../../storage/location.ts";
import type { FileInfo, Location, OutputRequest } from "../../storage/storage.ts";
import { INTERRUPTED } from "../local/run-stage.ts";
import { StepOutput } from "./dataset.ts";
import { FlowGuard } from "./flow-guard.ts";
import { runTypedJob } from "./run-typed-job.ts";
import { type Session, type StepRun, stepOutput } from "./session.ts";
import { STREAMING_CONTENTS, type StepContents, type StepReader, typedContents } from "./step-contents.ts";

export interface FlowRequest {
  readonly flow: Flow;
  readonly bundle: Bundle;
  /** The jobs that its file defines. */
  readonly defined: readonly unknown[];
  readonly conf: Configuration;
  /** Lists of paths and globs by name, and "" for no name. */
  readonly paths: ReadonlyMap<string, readonly string[]>;
  /** The files that those stood for at the start. */
  readonly given: readonly Location[];
  readonly output: OutputRequest;
  /** Side files, each `PATH` or `PATH#NAME`. */
  readonly files: readonly string[];
  readonly args: readonly string[];
  readonly skipBad: number;
}

const STEP_RULES = { name: "string", reducers: "any", settings: "object", files: "object" };
const JOB_RULES = { ...STEP_RULES, args: "array" } satisfies Record<keyof JobStepOptions, string>;
const STREAMING_RULES = {
  input: "any",
  mapper: "string",
  combiner: "string",
  reducer: "string",
  partitioner: "string",
  environment: "object",
  ...STEP_RULES,
} satisfies Record<keyof StreamingStep, string>;

/** Calls a flow's function, and runs the steps that it starts. */
export class Steps {
  readonly counters = new Counters();
  /** Copies of the records that each step set aside, since a step's own folder may be deleted. */
  readonly skipped = new Map<string, Location>();
  readonly #session: Session;
  readonly #request: FlowRequest;
  readonly #failed = new AbortController();
  readonly #signal: AbortSignal;
  readonly #running = new Set<Promise<unknown>>();
  readonly #outputs: StepOutput<unknown>[] = [];
  readonly #checkVariables: (job: Definition) => void;

  constructor(session: Session, request: FlowRequest) {
    const guard = new FlowGuard(request.given, request.output);
    this.#session = {
      ...session,
      run: (plan, run) => guard.admit(plan).then(() => session.run(plan, run)),
    };
    this.#request = request;
    this.#checkVariables = flowVariablesCheck(
      readFileSync(request.bundle.path, "utf8"),
      String(request.flow.steps),
    );
    this.#signal = AbortSignal.any([session.signal, this.#failed.signal]);
  }

  /** Calls the flow's function, and ends only when none of its steps runs. The first failure is the flow's. */
  async run(): Promise<unknown> {
    const { flow, paths, args, conf } = this.#request;
    const unread = new Set(paths.keys());
    const pathsOf = (name: string): readonly string[] => {
      unread.delete(name);
      if (paths.has(name)) return paths.get(name)!;
      throw usageError(
        `The flow reads ${name ? `the input "${name}"` : "an input"} that is not given.`,
        `Give: -i ${name && `${name}=`}PATH`,
      );
    };
    const context: FlowContext = {
      get input() {
        return pathsOf("");
      },
      inputs: pathsOf,
      args,
      settings: Object.fromEntries(conf.entries()),
      run: (job, inputs, options) => this.#track(this.#typedStep(job, inputs, options ?? {})) as never,
      streaming: (step) => this.#track(this.#streamingStep(step)),
    };
    if (this.#signal.aborted) throw new HowdahError(INTERRUPTED);
    const stopped = new Promise((resolve) => this.#signal.addEventListener("abort", resolve));
    const called = (async () => flow.steps(context))().catch((error: unknown) =>
      this.#failed.abort(new HowdahError(userFailure(error, "The flow", process.cwd()))),
    );
    const returned = await Promise.race([called, stopped]);
    while (this.#running.size > 0) await Promise.all(this.#running);
    if (this.#session.signal.aborted) throw new HowdahError(INTERRUPTED);
    this.#signal.throwIfAborted();
    for (const name of unread)
      this.#session.warn(`The flow never read -i ${name && `${name}=`}${paths.get(name)!.join(",")}.`);
    return returned;
  }

  #track<Result>(step: Promise<Result>): Promise<Result> {
    const ended = step
      .catch((error: unknown) => this.#failed.abort(error))
      .finally(() => this.#running.delete(ended));
    this.#running.add(ended);
    return step;
  }

  async #typedStep(job: unknown, inputs: unknown, options: JobStepOptions): Promise<StepOutput<unknown>> {
    const { bundle, defined, args, skipBad } = this.#request;
    const [definition, index] = [definitionOf(job), defined.indexOf(job)];
    if (!definition || index < 0) {
      throw usageError(
        definition
          ? "A job was defined inside the flow, where its workers cannot find it."
          : `run() takes a job, but got ${show(job)}.`,
        "Define jobs at the top of a file, and pass what varies as args or settings.",
      );
    }
    if (
      typeof inputs !== "object" ||
      inputs === null ||
      inputs instanceof StepOutput ||
      Array.isArray(inputs)
    ) {
      const names = definition.sources.map((source) => `${source.name}: ...`).join(", ");
      throw usageError("run() takes a job's inputs by name.", `Write: run(job, { ${names} })`);
    }
    checkOptions("run", options, JOB_RULES);
    this.#checkVariables(definition);
    const name = options.name ?? definition.name ?? (definition.join ? "join" : "job");
    const conf = this.#configure(options, definition.reducers);
    const reducers = definition.key ? reducerCount(conf) : 0;
    return this.#step(name, typedContents(definition, reducers), async (folder, run) => {
      const paths = new Map<string, string[]>();
      for (const [input, given] of Object.entries(inputs)) {
        const { format } =
          definition.sources.find((source) => source.name === input) ?? definition.sources[0]!;
        paths.set(input, await patternsOf(given as StepInput<unknown>, format));
      }
      const files = await findInputs(definition, paths, conf);
      const marked = (file: FileInfo): InputFile => ({
        ...file,
        writtenAs: this.#outputs.map((step) => step.textKindOf(file.location)).find(Boolean),
      });
      for (const [source, found] of files) files.set(source, found.map(marked));
      const shipped = await planShipping({ files: this.#sideFiles(options) });
      const own = options.args?.map(String) ?? args;
      const request = {
        name,
        definition,
        bundle,
        index,
        conf,
        files,
        shipped,
        reducers,
        args: own,
        skipBad,
        output: stepOutput(folder),
      };
      return runTypedJob(this.#session, request, run);
    });
  }

  async #streamingStep(step: StreamingStep): Promise<StepOutput<string>> {
    checkOptions("streaming", step, STREAMING_RULES);
    const { mapper, combiner, reducer, partitioner, environment = {}, name = "streaming" } = step;
    return this.#step(name, STREAMING_CONTENTS, async (folder, run) => {
      const conf = this.#configure(reducer === "NONE" ? { ...step, reducers: 0 } : step);
      conf.set("mapreduce.job.name", name);
      const request = {
        conf,
        inputs: await patternsOf(step.input, "streaming"),
        output: folder,
        overwrite: false,
        commands: { mapper, combiner, reducer },
        partitioner,
        shipping: { files: this.#sideFiles(step) },
        jars: conf.get("tmpjars")?.split(","),
        commandEnvironment: environment,
      };
      const planner = streamingPlanner(this.#session);
      return this.#session.run(await planner(request, (text) => this.#session.warn(text)), run);
    });
  }

  async #step<R>(
    name: string,
    contents: StepContents<R>,
    start: (folder: Location, run: StepRun) => Promise<JobResult>,
  ): Promise<StepOutput<R>> {
    this.#signal.throwIfAborted();
    const folder = this.#session.newStepFolder(name);
    try {
      const { counters } = await start(folder, { step: name, signal: this.#signal });
      this.counters.addAll(counters);
      if (Counters.from(counters).get(SKIPPED_RECORDS) > 0) {
        const kept = this.#session.newStepFolder("skipped");
        await copyTree(childOf(folder, SKIPPED_FOLDER), kept);
        this.skipped.set(nameOf(folder), kept);
      }
      const output = new StepOutput(folder, counters, contents);
      this.#outputs.push(output);
      return output;
    } catch (error) {
      const failure = toFailure(error);
      throw new HowdahError({
        ...failure,
        place: `the step ${name}${failure.place ? `: ${failure.place}` : ""}`,
      });
    }
  }

  /** A step's own count of reducers outranks its job's, and both outrank the flow's. */
  #configure({ settings = {}, reducers }: StepOptions, jobReducers?: number): Configuration {
    const conf = this.#request.conf.copy();
    if (jobReducers !== undefined) conf.set("mapreduce.job.reduces", String(jobReducers), "the job");
    for (const [name, value] of Object.entries(settings)) conf.set(name, String(value), "the step");
    if (reducers !== undefined) conf.set("mapreduce.job.reduces", String(reducers), "the step");
    return conf;
  }

  #sideFiles({ files = {} }: StepOptions): string[] {
    const own = Object.entries(files).map(
      ([name, file]) => `${file instanceof StepOutput ? file.location : (file as string)}#${name}`,
    );
    return [...this.#request.files, ...own];
  }
}

async function patternsOf(input: StepInput<unknown>, reader: StepReader): Promise<string[]> {
  const patterns: (string | string[])[] = [];
  for (const each of [input].flat()) {
    if (typeof each === "string") patterns.push(each);
    else if (each instanceof StepOutput) patterns.push(await literalParts(each, reader));
    else
      throw usageError(
        `A step's input is ${show(each)}, but must be a path or an earlier step's output.`,
        "Await the earlier step.",
      );
  }
  return patterns.flat();
}

/** A step with no input leaves no parts, and then its bare folder stands for nothing to read. */
async function literalParts(output: StepOutput<unknown>, reader: StepReader): Promise<string[]> {
  output.checkReader(reader);
  const parts = (await output.parts()).map(({ location }) => location);
  return (parts.length > 0 ? parts : [output.location]).map(escapeGlob);
}
