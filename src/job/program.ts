import { join, posix } from "node:path";
import type { ByteSource } from "../base/bytes.ts";
import { COUNTER } from "../base/counters.ts";
import { HowdahError, placed } from "../base/errors.ts";
import { codecOf } from "../codecs/codec.ts";
import type { Split } from "../formats/split.ts";
import { attemptId, partName } from "../task/attempt-name.ts";
import type { Program, TaskContext } from "../task/program.ts";
import type { Records } from "../wasm/records.ts";
import type { Context } from "./context.ts";
import { type Definition, type Source, prepareOutputs } from "./definition.ts";
import { SKIPPED_FOLDER, badRecordHandler } from "./engine/bad-records.ts";
import { type Table, loadTable, probe, settling, writeTable } from "./engine/broadcast.ts";
import { combineSorted, combinesSorted } from "./engine/combine.ts";
import { HeldRows } from "./engine/held-rows.ts";
import { type MapInput, mapToShuffle, mapWith, pairEmitter } from "./engine/map-task.ts";
import { PartFiles } from "./engine/part-files.ts";
import { reducePartition } from "./engine/reduce-task.ts";
import { sampleGroups } from "./engine/sample.ts";
import { Scope } from "./engine/scope.ts";
import { captureOutput } from "./engine/task-log.ts";
import type { Cursor } from "./formats/format.ts";
import { tsv } from "./formats/index.ts";
import { evaluateJob } from "./load/evaluate.ts";
import { PREPARED_PREFIX, type TypedSpec, type TypedSplit } from "./spec.ts";

/**
 * Prepares one task of a typed job. The job's file is evaluated afresh, so that no state of one task reaches
 * another and the result cannot depend on which worker ran what.
 */
export async function typedProgram(spec: TypedSpec, context: TaskContext): Promise<Program> {
  const log = captureOutput((report) => void context.report(report));
  process.chdir(context.workFolder);
  const { attempt } = context;
  const isWholeOutput = attempt.stage === "reduce" || spec.reducers === 0;
  const part = isWholeOutput ? partName(attempt) : partName(attempt).replace("-", "-m-");
  const scratchPrefix = join(context.scratchFolder, attemptId(attempt));
  const files = new PartFiles(context, `${scratchPrefix}.spool`);

  let settle = (): unknown => undefined;
  const adapted = adapt(await evaluateJob(spec.bundle, spec.index, spec.launchFolder), spec, () => settle());
  const heldRows: HeldRows | undefined =
    spec.skipBad > 0 && attempt.stage === "map" ? new HeldRows(() => scope) : undefined;
  const definition = heldRows?.guardMappers(adapted) ?? adapted;
  await prepareOutputs(definition);
  const scope = new Scope(definition, {
    ...spec,
    ...context,
    stage: attempt.stage,
    task: attempt.task,
    scratchPrefix,
    report: (report) => void context.report(report),
    openPart(folder, format, user) {
      const writer = format.start(files.open(posix.join(folder, part), format.codec), user);
      return heldRows?.wrap(writer) ?? writer;
    },
  });
  const writePrepared = (data: string | Uint8Array): void => files.open(PREPARED_PREFIX + attempt.task)(data);

  function mapInput(given: Split): MapInput {
    const split = given as TypedSplit;
    const source = definition.sources.find(({ name }) => name === split.input)!;
    const openSkipped = (): ((text: string) => void) =>
      files.open(`${SKIPPED_FOLDER}/${source.name}-${partName(attempt)}`);
    return {
      source,
      file: split.file.replace(/^file:/, ""),
      cursors: (user) => readSplit(source, split, context, user),
      // The job's own run reports what the sample passes over.
      onBadRecord:
        spec.phase.kind === "sample"
          ? async () => undefined
          : badRecordHandler(split, spec.skipBad, scope, openSkipped),
    };
  }

  return {
    countsGroups: true,
    map: (split) => mapToShuffle(definition, mapInput(split), scope),
    async mapToOutput(split) {
      const input = mapInput(split);
      if (spec.phase.kind === "sample") {
        const sample = await sampleGroups(context.kernel, mapToShuffle(definition, input, scope));
        return writePrepared(
          JSON.stringify({ ...sample, weight: sample.weight * (split as TypedSplit).weight! }),
        );
      }
      if (spec.phase.kind !== "probe")
        return mapWith(input, scope, pairEmitter(definition, input.source, scope));
      const lookup = probe(definition, cachedTable(spec, join(context.workFolder, spec.phase.table)), scope);
      settle = () => lookup.settle();
      return mapWith(input, scope, lookup.emit);
    },
    combine: combinesSorted(definition) ? (sorted) => combineSorted(definition, sorted, scope) : undefined,
    async reduce(sorted: Iterable<Records> = []) {
      if (spec.phase.kind === "table") return writePrepared(writeTable(definition, sorted, scope));
      return reducePartition(definition, sorted, scope);
    },
    async finish() {
      await scope.finish(isWholeOutput && spec.phase.kind !== "sample" && spec.phase.kind !== "table");
      await files.finish();
      log[Symbol.dispose]();
    },
  };
}

/** The job as this run needs it. */
function adapt(definition: Definition, { phase, reducers }: TypedSpec, settle: () => unknown): Definition {
  if (phase.kind === "probe") {
    const sources = definition.sources.map((source) => ({ ...source, map: settling(source.map, settle) }));
    return {
      ...definition,
      sources,
      setup: settling(definition.setup, settle),
      cleanup: settling(definition.cleanup, settle),
    };
  }
  // With -r 0 the map output is shown, which the reducer's format was not made for.
  const showsMapOutput =
    phase.kind === "job" && reducers === 0 && (definition.reduce ?? definition.aggregate ?? definition.join);
  return showsMapOutput ? { ...definition, output: tsv() as Definition["output"] } : definition;
}

const tables = new WeakMap<TypedSpec, Table>();

/** A worker indexes the table once for all its tasks. It holds only bytes, so no task can change it. */
function cachedTable(spec: TypedSpec, path: string): Table {
  if (!tables.has(spec)) tables.set(spec, loadTable(path));
  return tables.get(spec)!;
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
