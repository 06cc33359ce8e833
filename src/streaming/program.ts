import { COUNTER, type CounterName, Counters } from "../base/counters.ts";
import { readLines } from "../formats/lines.ts";
import type { Split } from "../formats/split.ts";
import { renderLines } from "../formats/text-records.ts";
import type { Program, TaskContext } from "../task/program.ts";
import type { RecordStream, Records } from "../wasm/records.ts";
import { pipeWithAdvice } from "./advice.ts";
import type { ScriptRun } from "./run-script.ts";
import { type Step, type StreamingSpec, hasIdleReducer } from "./spec.ts";
import { counted, readLineRecords, readText, writeLines } from "./task-files.ts";

type StepPlace = Omit<ScriptRun, "spec" | "script">;

/**
 * A Streaming job: records go to scripts as lines, and their lines come back as records. Whatever is not
 * plain text lives in stock/, and is loaded by the jobs that use it.
 */
export function streamingProgram(spec: StreamingSpec): Program {
  const { combiner, keyPrefix, outputFormat } = spec;
  const reducer = hasIdleReducer(spec) ? undefined : spec.reducer;

  function run(step: Step | undefined, records: RecordStream, place: StepPlace): RecordStream {
    if (!step) return records;
    const { kernel } = place.context;
    if (step.kind !== "script") {
      return later(async () => (await import("./stock/classes.ts")).runStockClass(kernel, step, records));
    }
    const scriptRun = { ...place, spec, script: step };
    const { wire } = step;
    if (wire)
      return later(async () => (await import("./stock/wire.ts")).pipeOverWire(scriptRun, wire, records));
    return pipeWithAdvice(scriptRun, renderLines(kernel, records, step.inputSeparator));
  }

  function map(split: Split, context: TaskContext): RecordStream {
    const { format, mapper } = spec.sources[split.source ?? 0]!;
    const place = { context, split, counters: context.counters };
    if (format.kind !== "lines") {
      const records = later(async () => (await import("./stock/input.ts")).readInput(format, split, context));
      return run(mapper, records, place);
    }
    const takesBareLines = mapper?.kind === "script" && !mapper.wire && mapper.inputSeparator === undefined;
    if (takesBareLines && format.delimiter === undefined) {
      const lines = readText(split, context, (text) => readLines(context.kernel, text, text.offset === 0));
      return pipeWithAdvice({ ...place, spec, script: mapper }, lines);
    }
    return run(mapper, readLineRecords(split, context, format.delimiter), place);
  }

  function toShuffle(records: RecordStream, { kernel }: TaskContext): RecordStream {
    if (!keyPrefix) return records;
    return later(async () =>
      (await import("./stock/key-prefix.ts")).withKeyPrefix(kernel, records, keyPrefix),
    );
  }

  async function write(output: RecordStream, context: TaskContext, counter: CounterName): Promise<void> {
    const records = counted(output, context.counters, counter);
    if (outputFormat)
      return (await import("./stock/output.ts")).writeOutput(records, spec, outputFormat, context);
    const lines = renderLines(context.kernel, records, spec.outputSeparator);
    return writeLines(context.kernel, lines, spec.outputCodec, (extension) => context.createPart(extension));
  }

  /** Hadoop runs a reducer that has no input, and throws away its output and its counters. */
  async function* reduceNothing(context: TaskContext): AsyncGenerator<Records> {
    for await (const _ of run(reducer, [], { context, counters: new Counters() })) yield* [];
  }

  return {
    map: (split, context) => toShuffle(map(split, context), context),
    mapToOutput: (split, context) => write(map(split, context), context, COUNTER.mapOutputRecords),
    combine:
      combiner &&
      ((sorted, split, context) =>
        toShuffle(run(combiner, sorted, { context, split, counters: context.counters }), context)),
    reduce(sorted, context) {
      const { counters } = context;
      const output = sorted ? run(reducer, sorted, { context, counters }) : reduceNothing(context);
      return write(output, context, COUNTER.reduceOutputRecords);
    },
  };
}

async function* later(load: () => Promise<RecordStream>): AsyncGenerator<Records> {
  yield* await load();
}
