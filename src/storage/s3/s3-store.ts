import type { Readable } from "node:stream";
import type { ByteSink } from "../../base/bytes.ts";
import { errorCode, jobError } from "../../base/errors.ts";
import type { Configuration } from "../../config/configuration.ts";
import { attemptPlace } from "../attempt-folders.ts";
import { childOf, parentOf } from "../location.ts";
import { SUCCESS } from "../output-rules.ts";
import { changedWhileRead, resumingSource } from "../remote/resuming-source.ts";
import { StoreError, notFound } from "../remote/retry.ts";
import type { Location, Storage } from "../storage.ts";
import { keyOf, openBucket } from "./bucket.ts";
import { attemptSink, checkS3Output, startS3Output } from "./committer.ts";
import { deleteObjects, head, listFolder, objectsBelow, statObject } from "./objects.ts";
import { completeUpload, putObject, uploadSink } from "./upload.ts";

export async function s3Store(root: string, settings: Configuration): Promise<Storage> {
  const bucket = await openBucket(root, settings);

  function wholeSink(file: Location, overwrite: boolean): ByteSink {
    return uploadSink(bucket, file, {
      small: (content) => putObject(bucket, file, content, overwrite),
      uploaded: (upload) => completeUpload(bucket, upload, overwrite),
    });
  }

  /** An empty folder is an empty object whose key ends in a slash. */
  async function makeFolder(folder: Location, exclusive = false): Promise<void> {
    const info = await statObject(bucket, folder);
    if (!info) return putObject(bucket, childOf(folder, ""), Buffer.alloc(0), !exclusive);
    if (exclusive || info.kind !== "folder")
      throw new StoreError(`${folder} already exists.`, { code: "EEXIST" });
  }

  return {
    stat: (location) => statObject(bucket, location),
    list: (folder) => listFolder(bucket, folder),

    async checkReadable(file) {
      if (!(await head(bucket, file))) throw notFound(file);
    },

    open(file, start, end, listed) {
      let version: string | undefined;
      return resumingSource({ file, start, end }, bucket.patience, async (offset) => {
        const range = `${offset}-${end - 1}`;
        const answer = await bucket
          .callOnce(file, (s3, object) => s3.getObject({ ...object, Range: `bytes=${range}` }))
          .catch((error: unknown) => {
            throw errorCode(error) === "ENOENT" ? notFound(file) : error;
          });
        const body = answer.Body as Readable;
        version ??= answer.ETag;
        // A server may answer a range that covers the whole object with no word of a range.
        const given = answer.ContentRange ?? `bytes 0-${answer.ContentLength! - 1}/${answer.ContentLength}`;
        const [givenRange, total] = given.split("/");
        const isListed = !listed || total === "*" || Number(total) === listed.bytes;
        if (answer.ETag === version && givenRange === `bytes ${range}` && isListed) return body;
        body.destroy();
        throw changedWhileRead(file);
      });
    },

    create(file) {
      const place = attemptPlace(file);
      return place ? attemptSink(bucket, place) : wholeSink(file, true);
    },

    createWhole: async (file, { overwrite }) => wholeSink(file, overwrite),
    makeFolder: (folder, options) => makeFolder(folder, options?.exclusive),

    async remove(location, recursive) {
      if (keyOf(location) === "") throw jobError("The root folder cannot be deleted.");
      const info = await statObject(bucket, location);
      if (!info) throw notFound(location);
      if (info.kind === "folder") {
        const mark = childOf(location, "");
        if (!recursive && (await listFolder(bucket, location)).length > 0)
          throw new StoreError(`${location} is not empty.`, { code: "ENOTEMPTY" });
        // First, so that a deletion that is cut short leaves nothing that looks whole.
        if (recursive) await deleteObjects(bucket, [childOf(location, SUCCESS)]);
        const marks = [mark];
        for await (const page of recursive ? objectsBelow(bucket, location) : []) {
          marks.push(...page.filter((object) => object.endsWith("/") && object !== mark));
          await deleteObjects(
            bucket,
            page.filter((object) => !object.endsWith("/")),
          );
        }
        // Servers with real folders refuse to delete the mark of one that holds anything.
        for (const inner of marks.toReversed()) await deleteObjects(bucket, [inner]);
      }
      await deleteObjects(bucket, [location]);
      // As in Hadoop's S3A, a folder outlives its last file. A user who may only delete cannot have that.
      await makeFolder(parentOf(location)).catch(() => undefined);
    },

    async checksum(file) {
      const tag = (await head(bucket, file))?.ETag;
      // Amazon's tags are digests, or random. Some servers count versions instead.
      return tag && /^"[\da-f]{32}(-\d+)?"$/.test(tag) ? tag : undefined;
    },

    checkOutput: (request) => checkS3Output(bucket, request),
    startOutput: (request) => startS3Output(bucket, request),
  };
}
