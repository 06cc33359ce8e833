import { readFully } from "../base/bytes.ts";
import { toFailure } from "../base/errors.ts";
import { sumOf } from "../base/lists.ts";
import { shellQuote } from "../base/shell-quote.ts";
import { KIB, shortened } from "../base/units.ts";
import { openDecoded } from "../formats/text-split.ts";
import type { JobRecord } from "../history/format.ts";
import { listJobs, readEntries } from "../history/registry.ts";
import {
  EMBEDDED,
  isEmbedded,
  isHdfs,
  isHidden,
  isLocal,
  nameOf,
  pathOf,
  pathWithin,
} from "../storage/location.ts";
import type { FileInfo, Location } from "../storage/storage.ts";
import { storageOf } from "../storage/stores.ts";
import type { Preview } from "./api.ts";

const PREVIEW_BYTES = 16 * KIB;
const PREVIEW_LINES = 10;
const LINE_LENGTH = 400;
const MAX_DEPTH = 3;
/** Some file systems round dates up to two seconds. */
const CLOCK_SLACK_MS = 2000;

/** The first lines of a job's output. The request names only the job, so no other file can be asked for. */
export async function previewOf(job: JobRecord): Promise<Preview> {
  if (job.state === "RUNNING") return { note: "The output appears, whole, when the job succeeds." };
  if (job.state !== "SUCCEEDED") return { note: "No output was written." };
  const folder = folderOf(job);
  if (!folder) return { note: `To print it: howdah fs -text ${shellQuote(`${job.output}/part-*`)}` };
  try {
    const info = await storageOf(folder).stat(folder);
    if (info?.kind !== "folder" || info.isLink)
      return {
        note: job.flowId
          ? "A step's output is removed when its flow ends."
          : "The output is no longer there.",
      };
    const files = await filesIn(folder, MAX_DEPTH);
    if (wasReplaced(job) || files.some(({ modifiedMs = 0 }) => modifiedMs > job.finishedMs! + CLOCK_SLACK_MS))
      return { note: "The output has been changed or replaced since this job wrote it." };
    const first = files.find(({ bytes }) => bytes > 0);
    if (!first) return { note: "The output is empty." };
    const head = await readHead(first);
    if (head.includes(0))
      return { note: `The output is not text. Try: howdah fs -text ${shellQuote(first.location)}` };
    const lines = head.toString().replace(/\n$/, "").split("\n", PREVIEW_LINES);
    return {
      file: pathWithin(folder, first.location)!,
      files: files.length,
      bytes: sumOf(files, (file) => file.bytes),
      lines: lines.map((line) => shortened(line, LINE_LENGTH)),
    };
  } catch (error) {
    return { note: `The output cannot be read: ${toFailure(error).message}` };
  }
}

function wasReplaced({ output, finishedMs }: JobRecord): boolean {
  return listJobs().some(
    (other) => other.output === output && other.state === "SUCCEEDED" && other.finishedMs! > finishedMs!,
  );
}

/** Absent for a remote store, which the monitor never contacts. In a trial run every HDFS was the embedded one. */
function folderOf({ jobId, output }: JobRecord): Location | undefined {
  if (isLocal(output) || isEmbedded(output)) return output;
  const [setup] = readEntries(jobId);
  const mode = setup?.kind === "setup" ? setup.environment.HOWDAH_MODE : undefined;
  return mode && mode !== "cluster" && isHdfs(output) ? EMBEDDED + pathOf(output) : undefined;
}

/** A link was not written by the job, and could lead anywhere. */
async function filesIn(folder: Location, depth: number): Promise<FileInfo[]> {
  const found = (await storageOf(folder).list(folder)).filter(
    ({ location, isLink }) => !isLink && !isHidden(nameOf(location)),
  );
  let files = found.filter(({ kind }) => kind === "file");
  for (const { kind, location } of found)
    if (kind === "folder" && depth > 1) files = files.concat(await filesIn(location, depth - 1));
  return files;
}

async function readHead({ location, bytes }: FileInfo): Promise<Buffer> {
  await using source = await openDecoded(location, 0, bytes);
  const head = Buffer.alloc(PREVIEW_BYTES);
  return head.subarray(0, await readFully(source, () => head));
}
