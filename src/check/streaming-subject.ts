import { writeFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { groupBy } from "../base/lists.ts";
import type { Split } from "../formats/split.ts";
import { listInputs } from "../plan/inputs.ts";
import type { StreamingRequest } from "../plan/plan.ts";
import { planShipping } from "../plan/shipping.ts";
import { isUncompressed, textSplitRule } from "../plan/splits.ts";
import { planStreamingJob } from "../plan/streaming-plan.ts";
import { splitPathList } from "../storage/glob.ts";
import { localLocation } from "../storage/location.ts";
import { streamingProgram } from "../streaming/program.ts";
import type { InputFormat, Script, StreamingSpec } from "../streaming/spec.ts";
import type { TaskContext } from "../task/program.ts";
import { readScript } from "./sources.ts";
import {
  type Framing,
  type InputFile,
  type Slice,
  type Subject,
  bytesOf,
  isKeptWhole,
  taskMemoryOf,
} from "./subject.ts";

/** `request.output` must be a folder of the check's own. */
export async function streamingSubject(request: StreamingRequest): Promise<Subject> {
  const { conf } = request;
  const plan = await planStreamingJob(request, () => undefined);
  const planned = plan.program as StreamingSpec;
  const { outputFormat, keyPrefix } = planned;
  const spec: StreamingSpec = {
    ...planned,
    outputCodec: undefined,
    outputFormat: outputFormat?.file.kind === "none" ? undefined : outputFormat,
  };
  const shuffle = plan.reduce?.shuffle;
  const scripts = [...spec.sources.map(({ mapper }) => mapper), spec.combiner, spec.reducer].filter(
    (step): step is Script => step?.kind === "script",
  );
  const mappers = scripts.filter(({ role }) => role === "mapper");
  const asked = await planShipping({ files: request.shipping.files });
  const unasked = plan.shipped.slice(asked.length + (request.shipping.archives?.length ?? 0));
  const sortsByFields =
    mappers.some(({ outputRule }) => outputRule.keyFields > 1) &&
    (shuffle?.order !== undefined || shuffle?.partitioner.kind === "key-fields");

  return {
    kind: "streaming",
    files: await inputFiles(request, spec, plan.map.splits),
    reducers: shuffle?.partitions ?? 0,
    choseReducers: conf.get("mapreduce.job.reduces") !== undefined,
    reducersPinnedBy: shuffle?.partitioner.kind === "cuts" ? "the partition file fixes the count" : undefined,
    hasCombiner: spec.combiner !== undefined,
    foldsBeforeReducer: false,
    orderExcuse: sortsByFields ? "The job declares a sort, and these records tie in it." : undefined,
    mapperIsGrep: mappers.some(({ command }) => /(^|[\s/|"'])[ef]?grep\s/.test(command)),
    shipped: plan.shipped,
    shippedUnasked: unasked.map(({ name }) => name),
    sources: [
      ...scripts.map(({ role, command }) => ({ name: `the ${role}'s command`, text: command })),
      { name: "-cmdenv", text: Object.values(request.commandEnvironment).join("\n") },
      {
        name: "-D",
        text: plan.settings.flatMap(({ source, value }) => (source === "-D" ? [value] : [])).join("\n"),
      },
      ...plan.shipped.flatMap(({ source, name }) => readScript(source, name)),
      ...scripts.flatMap(({ argv }) =>
        argv.flatMap((word) =>
          isAbsolute(word) && !/\/(s?bin|shims)\//.test(word) ? readScript(word, word) : [],
        ),
      ),
    ],
    taskMemoryBytes: taskMemoryOf(conf),
    shuffle: (partitions) => ({ ...shuffle!, partitions }),
    async start(context, reducers, slice) {
      const placed = slice && place(slice, spec, context);
      const program = streamingProgram({
        ...spec,
        keyPrefix: keyPrefix?.partition
          ? { ...keyPrefix, partition: { ...keyPrefix.partition, of: reducers } }
          : keyPrefix,
        properties: { ...spec.properties, mapreduce_job_reduces: String(reducers) },
        commandEnvironment: { ...placed?.variables, ...spec.commandEnvironment },
      });
      return { program, context, split: placed?.split };
    },
  };
}

async function inputFiles(
  { inputs, conf }: StreamingRequest,
  { sources }: StreamingSpec,
  splits: readonly Split[],
): Promise<InputFile[]> {
  const names = new Map<string, string>();
  for (const path of inputs.flatMap(splitPathList))
    for (const { location } of await listInputs([path], conf)) names.set(location, path);
  const recordsPerSplit = conf.get("mapred.input.format.class")?.endsWith("NLineInputFormat")
    ? conf.integer("mapreduce.input.lineinputformat.linespermap", 1, 1)
    : undefined;
  const ranges = splits.flatMap(({ parts, ...split }) =>
    (parts ?? [split]).map((part) => ({ ...part, source: split.source })),
  );
  return [...groupBy(ranges, ({ file, source }) => `${source} ${file}`).values()].map(([first]) => {
    const { file, fileBytes, source, length } = first!;
    const { format } = sources[source ?? 0]!;
    const framing = framingOf(format);
    const canCut = framing.kind === "lines" ? textSplitRule(conf)(file) : isUncompressed(file);
    return {
      split: { file, fileBytes, source, start: 0, length: fileBytes },
      input: names.get(file) ?? file,
      splitBytes: length,
      isSplittable: canCut && !recordsPerSplit && !isKeptWhole(fileBytes, conf),
      recordsPerSplit,
      framing: async () => framing,
    };
  });
}

function delimiterOf(format: InputFormat): Buffer | undefined {
  return format.kind === "lines" && format.delimiter !== undefined
    ? Buffer.from(format.delimiter)
    : undefined;
}

function framingOf(format: InputFormat): Framing {
  if (format.kind !== "lines" && format.kind !== "key-value") return { kind: "ranges" };
  const escaped = delimiterOf(format)
    ?.toString("hex")
    .replace(/../g, String.raw`\x$&`);
  return {
    kind: "lines",
    end: escaped ? new RegExp(escaped, "g") : /\r\n?|\n/g,
    topBytes: 0,
    isQuoted: false,
  };
}

/** The split that reads a slice, and the variables that make it look like part of the user's own file. */
function place(
  { pieces, from, to }: Slice,
  { sources }: StreamingSpec,
  { tempFolder }: TaskContext,
): { split: Split; variables: Record<string, string> } {
  const whole = pieces[0]!.file.split;
  const { format } = sources[whole.source ?? 0]!;
  let split: Split;
  if (framingOf(format).kind === "ranges") {
    const parts = pieces
      .slice(from, to)
      .map(({ offset, bytes }) => ({ ...whole, start: offset, length: bytes.length }));
    split = { ...parts[0]!, length: bytesOf(pieces.slice(from, to)), parts };
  } else {
    const path = join(tempFolder, "..", "sample");
    const content = Buffer.concat(pieces.map(({ bytes }) => bytes));
    writeFileSync(path, content);
    // A record that starts on a boundary belongs to the earlier split, so the cut lies in the line end before it.
    const endBytes = delimiterOf(format)?.length ?? 1;
    const boundary = (at: number): number =>
      at === 0
        ? 0
        : at === pieces.length
          ? content.length
          : Math.max(bytesOf(pieces.slice(0, at)) - endBytes, 1);
    const start = boundary(from);
    split = {
      ...whole,
      file: localLocation(path),
      fileBytes: content.length,
      start,
      length: boundary(to) - start,
    };
  }
  const shown = Object.entries({ file: whole.file, start: split.start, length: split.length });
  const variables = shown.flatMap(([name, value]) =>
    ["mapreduce_map_input_", "map_input_"].map((prefix) => [prefix + name, String(value)] as const),
  );
  return { split, variables: Object.fromEntries(variables) };
}
