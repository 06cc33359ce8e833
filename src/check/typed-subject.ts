import { writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type ByteSource, sourceOfChunks } from "../base/bytes.ts";
import { usageError } from "../base/errors.ts";
import { KIB, MIB } from "../base/units.ts";
import { codecOf } from "../codecs/codec.ts";
import type { Split } from "../formats/split.ts";
import { type Definition, definitionOf } from "../job/definition.ts";
import { combinesSorted } from "../job/engine/combine.ts";
import { isFlow } from "../job/flow.ts";
import type { InputFormat, RecordSplit } from "../job/formats/format.ts";
import { readPart } from "../job/formats/read-part.ts";
import { bundleJob } from "../job/load/bundle.ts";
import { evaluate } from "../job/load/evaluate.ts";
import { typedProgram } from "../job/program.ts";
import type { TypedSpec, TypedSplit } from "../job/spec.ts";
import { nameInputs } from "../plan/named-inputs.ts";
import { planShipping } from "../plan/shipping.ts";
import { findInputs, planTypedJob, typedReducers } from "../plan/typed-plan.ts";
import type { FileRequest } from "../runners/steps/run-file.ts";
import { stepOutput } from "../runners/steps/session.ts";
import { displayed, localLocation } from "../storage/location.ts";
import type { FileInfo, Location } from "../storage/storage.ts";
import { storageOf } from "../storage/stores.ts";
import { cutLines, readHead } from "./read-pieces.ts";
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

const PROBE_BYTES = 8 * KIB;
const LARGEST_SPLIT_BYTES = 128 * MIB;
const REDUCERS = "mapreduce.job.reduces";

export type TypedCheckRequest = Omit<FileRequest, "output" | "overwrite">;

/** `folder` is the check's own. */
export async function typedSubject(request: TypedCheckRequest, folder: string): Promise<Subject> {
  const { conf, file } = request;
  const { bundle } = await bundleJob(file, folder);
  const { exported } = await evaluate(bundle, process.cwd());
  const definition = definitionOf(exported);
  if (!definition) throw notAJob(file, exported);
  const shipped = await planShipping({ files: request.files });
  const found = await findInputs(definition, await nameInputs(request.inputs, refuseStdin), conf);
  const reducers = typedReducers(definition, conf);
  const output = stepOutput(localLocation(join(folder, "output")));
  // Planned with no files, since cutting a quoted table means reading all of it.
  const plan = await planTypedJob(
    { ...request, name: file, definition, bundle, files: new Map(), output, shipped, reducers },
    { kind: "job" },
  );

  const files: InputFile[] = [];
  for (const [{ name, format }, infos] of found) {
    for (const info of infos) {
      const [whole] = await format.cut(info, Math.max(info.bytes, 1));
      if (!whole) continue;
      const split: TypedSplit = { ...whole, input: name, shown: `the sample of ${displayed(info.location)}` };
      const isSplittable = !codecOf(info.location) && !isKeptWhole(info.bytes, conf);
      const splitBytes = isSplittable ? Math.min(info.bytes, LARGEST_SPLIT_BYTES) : info.bytes;
      files.push({
        split,
        input: name,
        splitBytes,
        isSplittable,
        framing: () => framingOf(format, split, folder),
      });
    }
  }

  return {
    kind: "typed",
    files,
    reducers,
    choseReducers: conf.get(REDUCERS) !== undefined,
    reducersPinnedBy: definition.join?.isBroadcast ? "a broadcast join has no reducers" : undefined,
    hasCombiner: reducers > 0 && combinesSorted(definition),
    foldsBeforeReducer: reducers > 0 && Boolean(definition.aggregate?.lanes && definition.reduce),
    orderExcuse: orderExcuse(definition),
    mapperIsGrep: false,
    shipped,
    shippedUnasked: [],
    sources: [
      ...readScript(bundle.entry, basename(file), true).map((source) => ({
        ...source,
        folder: dirname(bundle.entry),
      })),
      { name: "the job's arguments", text: request.args.join("\n") },
      {
        name: "-D",
        text: plan.settings.flatMap(({ source, value }) => (source === "-D" ? [value] : [])).join("\n"),
      },
    ],
    taskMemoryBytes: taskMemoryOf(conf),
    shuffle: (partitions) => ({ ...plan.reduce!.shuffle, partitions }),
    async start(given, count, slice) {
      const placed = slice && (await place(slice));
      const context = placed ? { ...given, openSplit: () => sourceOf(placed.content) } : given;
      const program = await typedProgram({ ...(plan.program as TypedSpec), reducers: count }, context);
      return { program, context, split: placed?.split };
    },
    readOutput: (part, subfolder) =>
      readRows((definition.outputs[subfolder.split("/")[0]!] ?? definition.output).reader, part),
  };
}

function notAJob(file: string, exported: unknown): Error {
  if (!isFlow(exported))
    return usageError(
      `${file} has no job or join as its default export.`,
      "Write: export default job({ ... })",
    );
  return usageError(
    `${file} is a flow, and check takes one job or join at a time.`,
    "Make each job the default export of a file, import it in the flow, and check it on that step's input.",
    "For a Streaming step: howdah check streaming OPTIONS",
    "To compare the results of two whole runs: howdah diff A B",
  );
}

function orderExcuse({ key, aggregate, reduce }: Definition): string | undefined {
  if (key?.sortFields?.length) return "The job declares a sort, and these records tie in it.";
  return aggregate && !reduce ? "A fold is promised its values in input order." : undefined;
}

function refuseStdin(): never {
  throw usageError("A check cannot sample stdin.", "Save the input to a file first.");
}

/** A format whose first records are lines is sampled by lines, which is far quicker than asking it. */
async function framingOf(format: InputFormat<unknown>, split: RecordSplit, folder: string): Promise<Framing> {
  async function cut(head: Buffer): Promise<number[]> {
    const path = join(folder, "head");
    writeFileSync(path, head);
    const file: FileInfo = { kind: "file", location: localLocation(path), bytes: head.length };
    // The head may end within a header or a record. The whole file has been cut without an error.
    return (await format.cut(file, 1).catch(() => [])).map(({ start }) => start);
  }
  const head = await readHead(split, PROBE_BYTES);
  const [, topBytes, ...starts] = await cut(head);
  if (topBytes === undefined || starts.length < 2) return { kind: "format", cut };
  const isQuoted = (split.header as { isQuoted?: boolean } | undefined)?.isQuoted === true;
  const framing = { kind: "lines", end: /\r\n?|\n/g, topBytes, isQuoted } as const;
  const lineEnds = cutLines(head, framing, topBytes);
  return starts.every((start, at) => start === lineEnds[at]) ? framing : { kind: "format", cut };
}

/** The split that reads a slice, and its bytes as the user's file would store them. */
async function place({ pieces, from, to }: Slice): Promise<{ split: Split; content: Buffer }> {
  const whole = pieces[0]!.file.split;
  const plain = Buffer.concat(pieces.slice(from, to).map(({ bytes }) => bytes));
  const content = (await codecOf(whole.file)?.load())?.compress(plain) ?? plain;
  // Formats look for a header only at 0, and for a trailer only at the file's end.
  const start = pieces[0]!.offset + bytesOf(pieces.slice(0, from));
  const fileBytes = start + content.length + (pieces[to - 1]!.endsFile ? 0 : 1);
  return { split: { ...whole, start, length: content.length, fileBytes }, content };
}

function sourceOf(content: Buffer): ByteSource {
  return sourceOfChunks(
    (async function* () {
      yield content;
    })(),
  );
}

/** Through the format's own reader, so that a header in each part file is not taken for a record. */
async function readRows(reader: InputFormat<unknown>, file: Location): Promise<string[] | undefined> {
  const rows: string[] = [];
  try {
    const info = (await storageOf(file).stat(file))!;
    for await (const cursor of readPart(reader, info)) while (cursor.next()) rows.push(cursor.text());
    return rows;
  } catch {
    return undefined; // A job may write rows that its format cannot read back.
  }
}
