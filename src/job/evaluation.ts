import { join, posix } from "node:path";
import type { ByteSource } from "../base/bytes.ts";
import { COUNTER } from "../base/counters.ts";
import { HowdahError, placed } from "../base/errors.ts";
import { codecOf } from "../codecs/codec.ts";
import { type AttemptName, attemptId, partName } from "../task/attempt-name.ts";
import type { TaskContext } from "../task/program.ts";
import type { Context } from "./context.ts";
import { type Definition, type Source, prepareOutputs } from "./definition.ts";
import { SKIPPED_FOLDER, badRecordHandler } from "./engine/bad-records.ts";
import { probing } from "./engine/broadcast.ts";
import { HeldRows } from "./engine/held-rows.ts";
import type { MapInput } from "./engine/map-task.ts";
import { PartFiles } from "./engine/part-files.ts";
import { Scope } from "./engine/scope.ts";
import type { Cursor } from "./formats/format.ts";
import { evaluateJob } from "./load/evaluate.ts";
import { withReducers } from "./map-only.ts";
import { PREPARED_PREFIX, type TypedSpec, type TypedSplit } from "./spec.ts";

/**
 * The job's file, evaluated afresh for one split or partition, with the files that it writes. No state of one
 * reaches another, so the result cannot depend on which worker ran what, or on which files share a task.
 */
export class Evaluation {
  readonly definition: Definition;
  /** In a broadcast join, called after each call of the user's mapper or hooks. */
  settle = (): unknown => undefined;
  readonly #spec: TypedSpec;
  readonly #context: TaskContext;
  readonly #scratchPrefix: string;
  readonly #files: PartFiles;
  readonly #heldRows: HeldRows | undefined;
  /** The attempt, under the number that user code and the part files go by. */
  #name: AttemptName;
  #scope: Scope | undefined;

  static async load(spec: TypedSpec, context: TaskContext): Promise<Evaluation> {
    const evaluated = await evaluateJob(spec.bundle, spec.index, spec.launchFolder);
    const evaluation = new Evaluation(evaluated, spec, context);
    await prepareOutputs(evaluation.definition);
    return evaluation;
  }

  private constructor(evaluated: Definition, spec: TypedSpec, context: TaskContext) {
    this.#spec = spec;
    this.#context = context;
    this.#name = context.attempt;
    this.#scratchPrefix = join(context.scratchFolder, attemptId(context.attempt));
    this.#files = new PartFiles(context, `${this.#scratchPrefix}.spool`);
    if (spec.skipBad > 0 && context.attempt.stage === "map") this.#heldRows = new HeldRows(() => this.scope);
    const adapted = adapt(evaluated, spec, () => this.settle());
    this.definition = this.#heldRows?.guardMappers(adapted) ?? adapted;
  }

  /** Made on first use, since a mapper's takes its number from the split. */
  get scope(): Scope {
    return (this.#scope ??= this.#openScope());
  }

  /** Gives this evaluation its split. */
  take(split: TypedSplit): MapInput {
    const [spec, context] = [this.#spec, this.#context];
    this.#name = { ...context.attempt, task: split.number ?? context.attempt.task };
    const source = this.definition.sources.find(({ name }) => name === split.input)!;
    const openSkipped = (): ((text: string) => void) =>
      this.#files.open(`${SKIPPED_FOLDER}/${source.name}-${partName(this.#name)}`);
    return {
      source,
      file: split.file.replace(/^file:/, ""),
      shown: split.shown,
      hookPlace: `map task ${context.attempt.task}, reading ${split.shown}`,
      cursors: (user) => readSplit(source, split, context, user),
      // The job's own run reports what the sample passes over.
      onBadRecord:
        spec.phase.kind === "sample"
          ? async () => undefined
          : badRecordHandler(split, spec.skipBad, this.scope, openSkipped),
    };
  }

  writePrepared(data: string | Uint8Array): void {
    this.#files.open(PREPARED_PREFIX + this.#context.attempt.task)(data);
  }

  async finish(): Promise<void> {
    const { kind } = this.#spec.phase;
    await this.scope.finish(this.#isWholeOutput && kind !== "sample" && kind !== "table");
    await this.#files.finish();
  }

  get #isWholeOutput(): boolean {
    return this.#name.stage === "reduce" || this.#spec.reducers === 0;
  }

  #openScope(): Scope {
    const { reducers, args, settings, launchFolder } = this.#spec;
    const { kernel, counters, workFolder, track } = this.#context;
    const part = this.#isWholeOutput ? partName(this.#name) : partName(this.#name).replace("-", "-m-");
    return new Scope(this.definition, {
      kernel,
      counters,
      stage: this.#name.stage,
      task: this.#name.task,
      reducers,
      args,
      settings,
      workFolder,
      launchFolder,
      scratchPrefix: this.#scratchPrefix,
      track,
      report: (report) => void this.#context.report(report),
      openPart: (folder, format, user) => {
        const open = (): ReturnType<PartFiles["open"]> =>
          this.#files.open(posix.join(folder, part), format.codec);
        if (!this.#heldRows) return format.start(open(), user);
        return this.#heldRows.wrap((append) => format.start(append, user), open, folder === "");
      },
    });
  }
}

/** The job as this run needs it. */
function adapt(definition: Definition, { phase, reducers }: TypedSpec, settle: () => unknown): Definition {
  if (phase.kind === "probe") return probing(definition, settle);
  return phase.kind === "job" ? withReducers(definition, reducers) : definition;
}

async function* readSplit(
  source: Source,
  split: TypedSplit,
  context: TaskContext,
  user: Context,
): AsyncGenerator<Cursor<unknown>> {
  try {
    await using file = context.openSplit(split);
    const counted: ByteSource = {
      async read(space) {
        const count = await file.read(space);
        context.counters.add(COUNTER.bytesRead, count);
        await context.advance(count);
        return count;
      },
      [Symbol.asyncDispose]: async () => undefined,
    };
    await using bytes = (await codecOf(split.file)?.load())?.decode(counted) ?? counted;
    yield* source.format.read(bytes, split, user);
  } catch (error) {
    throw error instanceof HowdahError && error.failure.place ? error : placed(error, split.shown);
  }
}
