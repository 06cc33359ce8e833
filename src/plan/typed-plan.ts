import { dirname, join } from "node:path";
import { SKIPPED_RECORDS } from "../base/counters.ts";
import { usageError } from "../base/errors.ts";
import { sumOf } from "../base/lists.ts";
import { KIB, MIB } from "../base/units.ts";
import type { Configuration } from "../config/configuration.ts";
import type { Definition, Source } from "../job/definition.ts";
import { SKIPPED_FOLDER, tooManyBadRecords } from "../job/engine/bad-records.ts";
import type { InputFile } from "../job/formats/format.ts";
import type { Bundle } from "../job/load/evaluate.ts";
import type { Phase, TypedSplit } from "../job/spec.ts";
import type { Partitioner } from "../shuffle/partitioner.ts";
import { displayed, localLocation } from "../storage/location.ts";
import type { FileInfo, OutputRequest } from "../storage/storage.ts";
import type { ShippedFile } from "../task/work-folder.ts";
import { listInputs } from "./inputs.ts";
import { type Plan, newJobId } from "./plan.ts";
import { scratchRootOf, settingsOf } from "./settings.ts";
import { reducerCount, shuffleSizes } from "./shuffle-settings.ts";
import { MAX_SIZE, checkSplitCount, minSplitBytes } from "./splits.ts";
import { packSmallFiles } from "./typed-packs.ts";

const REDUCERS = "mapreduce.job.reduces";
const SPLITS_WANTED = 32;
const SAMPLE_SPLITS = 128;
const SAMPLE_SPLIT_BYTES = 64 * KIB;
const SAMPLE_CHOICES = 16_384;

/** One typed job, with everything about it known. */
export interface TypedRequest {
  readonly name: string;
  readonly definition: Definition;
  readonly bundle: Bundle;
  /** The job's place in the bundle, unless it is the default export. */
  readonly index?: number;
  readonly conf: Configuration;
  /** The files of each of the job's inputs. */
  readonly files: ReadonlyMap<Source, readonly InputFile[]>;
  readonly output: OutputRequest;
  readonly shipped: readonly ShippedFile[];
  readonly reducers: number;
  readonly args: readonly string[];
  readonly skipBad: number;
}

/** Gives each of a job's inputs its files. `paths` has lists of paths and globs by name, and "" for no name. */
export async function findInputs(
  { sources }: Definition,
  paths: ReadonlyMap<string, readonly string[]>,
  conf: Configuration,
): Promise<Map<Source, FileInfo[]>> {
  const names = sources.map(({ name }) => name);
  const usage = names.length === 1 ? "-i PATH" : names.map((name) => `-i ${name}=PATH`).join(" ");
  const stranger = [...paths.keys()].find(
    (name) => !names.includes(name) && (name !== "" || names.length > 1),
  );
  if (stranger !== undefined) {
    const cause =
      stranger === ""
        ? `The job has several inputs, so each path needs a name, and ${paths.get("")![0]} has none.`
        : `The job has no input named "${stranger}".`;
    throw usageError(cause, `Give: ${usage}`);
  }
  const files = new Map<Source, FileInfo[]>();
  for (const source of sources) {
    const lists = [...(paths.get("") ?? []), ...(paths.get(source.name) ?? [])];
    if (lists.length === 0)
      throw usageError(
        `Nothing is given for the job's ${source.name === "input" ? "input" : `input "${source.name}"`}.`,
        `Give: ${usage}`,
      );
    files.set(source, await listInputs(lists, conf));
  }
  return files;
}

/** Settles the count in `conf` too. As in Hadoop, the job's own outranks one from a configuration file. */
export function typedReducers({ key, reducers }: Definition, conf: Configuration): number {
  const isGiven = conf.get(REDUCERS) !== undefined && conf.sourceOf(REDUCERS)!.startsWith("-");
  if (!isGiven && reducers !== undefined) conf.set(REDUCERS, String(reducers), "the job");
  return key ? reducerCount(conf) : 0;
}

/** The plan of one run of a typed job. `cuts` are those of a total order. */
export async function planTypedJob(
  request: TypedRequest,
  phase: Phase,
  cuts?: readonly string[],
): Promise<Plan> {
  const { definition, conf, reducers, skipBad } = request;
  const listed = [...request.files.values()].flat();
  const inputBytes = sumOf(listed, (file) => file.bytes);
  const splits = await (phase.kind === "sample" ? sampleSplits : jobSplits)(request, inputBytes);
  const partitioner: Partitioner = cuts
    ? { kind: "cuts", cuts }
    : { kind: definition.partition ? "given" : "hidden-bytes" };
  // A combiner sees where the buffer is cut, but the quick size too follows from the input and settings alone.
  const shuffle = { ...shuffleSizes(conf, reducers, inputBytes, false), partitioner };
  return {
    version: 1,
    jobId: newJobId(),
    name: request.name,
    program: {
      kind: "typed",
      bundle: request.bundle,
      index: request.index,
      phase,
      reducers,
      args: request.args,
      settings: Object.fromEntries(conf.entries()),
      skipBad,
      launchFolder: process.cwd(),
    },
    settings: settingsOf(conf),
    listed,
    shipped: request.shipped,
    map: { splits: splits.map((split, task) => ({ ...split, task })), divisible: false },
    reduce: reducers > 0 ? { shuffle } : undefined,
    output: request.output,
    counterLimit: {
      counter: SKIPPED_RECORDS,
      most: skipBad,
      message: tooManyBadRecords(skipBad),
      hint: `Raise it, and ${SKIPPED_FOLDER}/ in the output will list them all. Without --skip-bad, the job stops at one and shows it.`,
    },
    scratchRoot: scratchRootOf(conf),
  };
}

/** From the input and the settings alone, never the cores: `setup` and `cleanup` show where a split ends. */
function splitBytesFor(inputBytes: number, conf: Configuration): number {
  const maps = conf.integer("mapreduce.job.maps", 0);
  const usual =
    maps > 0
      ? Math.ceil(inputBytes / maps)
      : Math.min(Math.max(Math.ceil(inputBytes / SPLITS_WANTED), 16 * MIB), 128 * MIB);
  const largest = conf.integer(MAX_SIZE, conf.integer("fs.local.block.size", Infinity, 1), 1);
  const bytes = Math.max(minSplitBytes(conf), Math.min(usual, largest));
  checkSplitCount(inputBytes / bytes, `Raise ${MAX_SIZE}, which is in bytes.`);
  return bytes;
}

/** Where stdin is saved, so that it can be split and read again. */
export function stdinCopy(bundle: Bundle): string {
  return join(dirname(bundle.path), "stdin");
}

async function cutInputs({ files, bundle }: TypedRequest, splitBytes: number): Promise<TypedSplit[]> {
  const stdin = localLocation(stdinCopy(bundle));
  const splits: TypedSplit[] = [];
  for (const [{ name, format }, inputs] of files) {
    for (const file of inputs) {
      const shown = file.location === stdin ? "stdin" : displayed(file.location);
      for (const split of await format.cut(file, splitBytes))
        splits.push({ input: name, shown, number: splits.length, ...split });
    }
  }
  return splits;
}

async function jobSplits(request: TypedRequest, inputBytes: number): Promise<TypedSplit[]> {
  const splitBytes = splitBytesFor(inputBytes, request.conf);
  return packSmallFiles(await cutInputs(request, splitBytes), splitBytes, request.conf);
}

/** Small splits at even steps through the input, each weighted by the bytes that it stands for. */
async function sampleSplits(request: TypedRequest, inputBytes: number): Promise<TypedSplit[]> {
  const all = await cutInputs(request, Math.max(SAMPLE_SPLIT_BYTES, Math.ceil(inputBytes / SAMPLE_CHOICES)));
  if (all.length <= SAMPLE_SPLITS) return all.map((split) => ({ ...split, weight: 1 }));
  const stepBytes = inputBytes / SAMPLE_SPLITS;
  let passed = stepBytes / 2;
  return all.flatMap((split) => {
    const steps = Math.floor((passed + split.length) / stepBytes) - Math.floor(passed / stepBytes);
    passed += split.length;
    return steps > 0 ? [{ ...split, weight: (steps * stepBytes) / split.length }] : [];
  });
}
