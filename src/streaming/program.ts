import { COUNTER, type CounterName, Counters } from "../base/counters.ts";
import { placed } from "../base/errors.ts";
import { codecOf } from "../codecs/codec.ts";
import { type Lines, readLines, readOffsetRecords } from "../formats/lines.ts";
import type { Split } from "../formats/split.ts";
import { parseLines, renderLines } from "../formats/text-records.ts";
import { type TextSplit, openTextSplit } from "../formats/text-split.ts";
import { displayed } from "../storage/location.ts";
import type { Program, TaskContext } from "../task/program.ts";
import type { RecordStream, Records } from "../wasm/records.ts";
import { type ScriptRun, runScript } from "./run-script.ts";
import type { Script, StreamingSpec } from "./spec.ts";

/** A Streaming job: records go to scripts as lines, and their lines come back as records. */
export function streamingProgram(spec: StreamingSpec): Program {
  const delimiter = spec.recordDelimiter === undefined ? undefined : Buffer.from(spec.recordDelimiter);
  const { mapper, combiner, reducer } = spec;

  function pipe(run: Omit<ScriptRun, "spec">, input: AsyncIterable<Lines>): RecordStream {
    const printed = run.script.copiesInput ? input : runScript({ ...run, spec }, input);
    return parseLines(run.context.kernel, printed, run.script.outputRule);
  }

  function pipeRecords(
    script: Script,
    records: RecordStream,
    context: TaskContext,
    split?: Split,
  ): RecordStream {
    const input = renderLines(context.kernel, records, script.inputSeparator);
    return pipe({ script, context, split, counters: context.counters }, input);
  }

  async function* readSplit<Batch extends Lines | Records>(
    split: Split,
    context: TaskContext,
    read: (source: TextSplit) => AsyncIterable<Batch>,
  ): AsyncGenerator<Batch> {
    try {
      await using source = await openTextSplit(split, delimiter, (bytes) => {
        context.counters.add(COUNTER.bytesRead, bytes);
        return context.advance(bytes);
      });
      yield* counted(read(source), context.counters, COUNTER.mapInputRecords);
    } catch (error) {
      throw placed(error, displayed(split.file));
    }
  }

  function map(split: Split, context: TaskContext): RecordStream {
    const { kernel, counters } = context;
    if (mapper && mapper.inputSeparator === undefined && !delimiter) {
      const lines = readSplit(split, context, (source) => readLines(kernel, source, source.offset === 0));
      return pipe({ script: mapper, context, split, counters }, lines);
    }
    const records = readSplit(split, context, (source) =>
      readOffsetRecords(kernel, source, source.offset, delimiter),
    );
    return mapper ? pipeRecords(mapper, records, context, split) : records;
  }

  async function writePart(records: RecordStream, context: TaskContext, counter: CounterName): Promise<void> {
    const codec = await codecOf(spec.outputCodec ?? "")?.load?.();
    const file = context.createPart(spec.outputCodec);
    await using sink = codec?.encode(file) ?? file;
    for await (const lines of renderLines(
      context.kernel,
      counted(records, context.counters, counter),
      spec.outputSeparator,
    )) {
      await sink.write(context.kernel.view(lines));
    }
    await sink.finish();
  }

  /** Hadoop runs a reducer that has no input, and throws away its output and its counters. */
  async function* reduceNothing(script: Script, context: TaskContext): AsyncGenerator<Records> {
    for await (const _ of pipe(
      { script, context, counters: new Counters() },
      renderLines(context.kernel, [], ""),
    ))
      yield* [];
  }

  return {
    map,
    mapToOutput: (split, context) => writePart(map(split, context), context, COUNTER.mapOutputRecords),
    combine: combiner && ((sorted, split, context) => pipeRecords(combiner, sorted, context, split)),
    reduce(sorted, context) {
      const output = !reducer
        ? (sorted ?? [])
        : sorted
          ? pipeRecords(reducer, sorted, context)
          : reduceNothing(reducer, context);
      return writePart(output, context, COUNTER.reduceOutputRecords);
    },
  };
}

async function* counted<Batch extends { readonly count: number }>(
  batches: AsyncIterable<Batch> | Iterable<Batch>,
  counters: Counters,
  counter: CounterName,
): AsyncGenerator<Batch> {
  let count = 0;
  for await (const batch of batches) {
    count += batch.count;
    yield batch;
  }
  counters.add(counter, count);
}
