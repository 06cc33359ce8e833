// S3 has no rename. An attempt uploads to the final keys and leaves the uploads incomplete, with a note of
// each on the disk. The commit completes those of the attempts that count, and writes _SUCCESS last.
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ByteSink } from "../../base/bytes.ts";
import { errorCode, jobError, toFailure } from "../../base/errors.ts";
import { makeFolders } from "../../base/files.ts";
import { inParallel } from "../../base/parallel.ts";
import { shellQuote } from "../../base/shell-quote.ts";
import { type AttemptPlace, attemptPlace } from "../attempt-folders.ts";
import { childOf, pathWithin } from "../location.ts";
import { CLAIM, SUCCESS, clashWarnings } from "../output-rules.ts";
import { Attempts, COMMIT_WIDTH } from "../remote/attempts.ts";
import { checkReplaceable, fileInTheWay } from "../remote/output-check.ts";
import type { Committer, Location, OutputRequest } from "../storage.ts";
import type { Bucket } from "./bucket.ts";
import { deleteObjects, listFolder, objectsBelow, statObject } from "./objects.ts";
import { type Upload, abortUpload, completeUpload, putObject, uploadSink } from "./upload.ts";

const NOTES = "uploads-v1";
const EMPTY = Buffer.alloc(0);

interface Note {
  readonly file: Location;
  /** Absent for an empty file. */
  readonly upload?: Upload;
  readonly isWhole: boolean;
}

export function attemptSink(bucket: Bucket, { anchor, twin, name }: AttemptPlace): ByteSink {
  const file = childOf(anchor, name!);
  const path = join(twin, NOTES, randomUUID());
  function note(isWhole: boolean, upload?: Upload): void {
    makeFolders(join(twin, NOTES));
    // An attempt may be killed at any moment.
    writeFileSync(path, JSON.stringify({ file, upload, isWhole } satisfies Note));
    renameSync(path, `${path}.json`);
  }
  return uploadSink(bucket, file, {
    onStarted: (upload) => note(false, upload),
    empty: () => note(true),
    uploaded: (upload) => note(true, upload),
  });
}

function notesIn(twin: string): Note[] {
  const folder = join(twin, NOTES);
  return (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => name.endsWith(".json"))
    .map((name) => JSON.parse(readFileSync(join(folder, name), "utf8")) as Note);
}

function claimedError(output: Location): Error {
  return jobError(
    `Another job is publishing ${output}, or failed while it did.`,
    `If none is running, delete its claim: ${claimRemoval(output)}`,
  );
}

function claimRemoval(output: Location): string {
  return `howdah fs -rm ${shellQuote(childOf(output, CLAIM))}`;
}

export async function checkS3Output(bucket: Bucket, request: OutputRequest): Promise<void> {
  const { location } = request;
  const info = await statObject(bucket, location);
  if (!info) return;
  if (info.kind !== "folder") throw fileInTheWay(location, location);
  const entries = await listFolder(bucket, location);
  if (entries.some((entry) => entry.location === childOf(location, CLAIM))) throw claimedError(location);
  checkReplaceable(request, entries);
}

export async function startS3Output(bucket: Bucket, request: OutputRequest): Promise<Committer> {
  await checkS3Output(bucket, request);
  const { location } = request;
  const [claim, marker] = [childOf(location, CLAIM), childOf(location, SUCCESS)];
  const attempts = new Attempts(location);
  const completed = new Set<string>();
  /** Then the claim stays, to keep readers away. */
  let isMixed = false;

  async function publish(notes: ReadonlyMap<Location, Note>): Promise<void> {
    // Checked again, because a long job leaves time for someone else to use the name.
    const old: Location[] = [];
    for await (const page of objectsBelow(bucket, location))
      old.push(...page.filter((object) => object !== claim && object !== childOf(location, "")));
    if (old.length > 0) checkReplaceable(request, await listFolder(bucket, location));
    if (old.includes(marker)) await deleteObjects(bucket, [marker]);
    try {
      await inParallel(notes.values(), COMMIT_WIDTH, async ({ file, upload }) => {
        if (!upload) return putObject(bucket, file, EMPTY, true);
        await completeUpload(bucket, upload, true);
        return completed.add(upload.uploadId);
      });
      await deleteObjects(
        bucket,
        old.filter((object) => !notes.has(object)),
      );
      if (request.marksSuccess) await putObject(bucket, marker, EMPTY, true);
      else if (notes.size === 0) await putObject(bucket, childOf(location, ""), EMPTY, true);
    } catch (error) {
      isMixed = old.length > 0;
      if (!isMixed) await deleteObjects(bucket, [marker, ...notes.keys()]).catch(() => (isMixed = true));
      if (!isMixed) throw error;
      throw jobError(
        `${toFailure(error).message}\n${location} now holds only some of the new files, and no job will read it.`,
        `Delete its claim, and run the job again with --overwrite: ${claimRemoval(location)}`,
      );
    }
  }

  return {
    startAttempt: (attemptId) => attempts.folderOf(attemptId),
    commitAttempt: (attemptId) => attempts.commit(attemptId),

    async commitJob() {
      const notes = new Map<Location, Note>();
      const clashes: string[] = [];
      for (const note of (await attempts.gather()).flatMap((folder) => notesIn(attemptPlace(folder)!.twin))) {
        // A task's own _SUCCESS must not appear before the rest.
        if (!note.isWhole || (note.file === marker && request.marksSuccess)) continue;
        if (notes.has(note.file)) clashes.push(pathWithin(location, note.file)!);
        notes.set(note.file, note);
      }
      await putObject(bucket, claim, EMPTY, false).catch((error: unknown) => {
        throw errorCode(error) === "EEXIST" ? claimedError(location) : error;
      });
      const release = (): Promise<string[]> =>
        deleteObjects(bucket, [claim]).then(
          () => [],
          (error: unknown) => [
            `${toFailure(error).message} Before the output is replaced, run: ${claimRemoval(location)}`,
          ],
        );
      await publish(notes).catch(async (error: unknown) => {
        if (!isMixed) await release();
        throw error;
      });
      return [...(await release()), ...clashWarnings(clashes)];
    },

    async cleanUp() {
      const twins = existsSync(attempts.twins) ? readdirSync(attempts.twins) : [];
      const unwanted = twins
        .flatMap((name) => notesIn(join(attempts.twins, name)))
        .flatMap(({ upload }) => (upload && !completed.has(upload.uploadId) ? upload : []));
      attempts.removeTwins();
      await inParallel(unwanted, COMMIT_WIDTH, (upload) => abortUpload(bucket, upload));
    },
  };
}
