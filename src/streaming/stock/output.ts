// The output formats other than one file of plain text for each task.
import type { ByteSink } from "../../base/bytes.ts";
import { COUNTER } from "../../base/counters.ts";
import { jobError } from "../../base/errors.ts";
import type { Lines } from "../../formats/lines.ts";
import { mapPairs } from "../../formats/pairs.ts";
import type { RecordTypes } from "../../formats/record-types.ts";
import { asText, textOf } from "../../formats/record-values.ts";
import { renderLines } from "../../formats/text-records.ts";
import { childOf } from "../../storage/location.ts";
import type { Location } from "../../storage/storage.ts";
import { storageOf } from "../../storage/stores.ts";
import { partName } from "../../task/attempt-name.ts";
import type { TaskContext } from "../../task/program.ts";
import type { Kernel } from "../../wasm/kernel.ts";
import type { RecordStream, Records } from "../../wasm/records.ts";
import type { OutputFormat, StreamingSpec } from "../spec.ts";
import { writeLines } from "../task-files.ts";
import { groupByFolder } from "./files-by-key.ts";

export async function writeOutput(
  input: AsyncGenerator<Records>,
  spec: StreamingSpec,
  { file, types, isLazy, byKey }: OutputFormat,
  context: TaskContext,
): Promise<void> {
  const { kernel } = context;
  const dropsKey = byKey?.keepsKey === false;
  const rowTypes: RecordTypes = dropsKey ? { ...types, key: "NullWritable" } : types;

  async function writeFile(records: RecordStream, create: (extension?: string) => ByteSink): Promise<void> {
    if (file.kind !== "sequence") {
      return writeLines(
        kernel,
        asLines(kernel, records, rowTypes, spec.outputSeparator),
        spec.outputCodec,
        create,
      );
    }
    const { writeSequenceRecords } = await import("../../formats/sequence-records.ts");
    const rows = dropsKey ? mapPairs(kernel, records, (_, value, emit) => emit("", value)) : records;
    return writeSequenceRecords(kernel, rows, create(), {
      ...file,
      types: file.storesBytes ? undefined : rowTypes,
    });
  }

  if (file.kind === "none") {
    await drain(input);
  } else if (byKey) {
    const name = partName(context.attempt);
    const nameOfKey = (key: string): string => (types.key === "BytesWritable" ? key : textOf(types.key, key));
    for await (const { folder, records } of groupByFolder(input, context, nameOfKey)) {
      const stem = childOf(context.outputFolder, `${folder}/${name}`);
      if (await storageOf(stem).stat(stem + (spec.outputCodec ?? ""))) throw nameTaken(`${folder}/${name}`);
      await writeFile(records, (extension = "") => createCounted(stem + extension, context));
    }
  } else {
    try {
      const records = isLazy ? await unlessEmpty(input) : input;
      if (records) await writeFile(records, (extension) => context.createPart(extension));
    } finally {
      await input.return(undefined);
    }
  }
}

/** As TextOutputFormat, which leaves out a NullWritable and its separator. */
async function* asLines(
  kernel: Kernel,
  records: RecordStream,
  types: RecordTypes,
  separator: string,
): AsyncGenerator<Lines> {
  const [hasKey, hasValue] = [types.key !== "NullWritable", types.value !== "NullWritable"];
  if (!hasKey && !hasValue) return await drain(records);
  const text = asText(kernel, records, types, (type) => type === "NullWritable");
  yield* renderLines(kernel, text, hasKey ? (hasValue ? separator : "") : undefined);
}

async function drain(records: RecordStream): Promise<void> {
  for await (const _ of records);
}

async function unlessEmpty(input: AsyncGenerator<Records>): Promise<RecordStream | undefined> {
  let next = await input.next();
  while (!next.done && next.value.count === 0) next = await input.next();
  if (next.done) return undefined;
  const first = next.value;
  return (async function* () {
    yield first;
    yield* input;
  })();
}

function createCounted(file: Location, { counters }: TaskContext): ByteSink {
  const sink = storageOf(file).create(file);
  return {
    write(bytes) {
      counters.add(COUNTER.bytesWritten, bytes.length);
      return sink.write(bytes);
    },
    finish: () => sink.finish(),
    [Symbol.asyncDispose]: () => sink[Symbol.asyncDispose](),
  };
}

function nameTaken(name: string): Error {
  return jobError(
    `The task has already written ${name}. On this disk, keys that differ only in letter case may name one folder.`,
    "Print the folders' names in one case.",
  );
}
