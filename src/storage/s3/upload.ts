import { createHash, randomUUID } from "node:crypto";
import type { CompletedPart } from "@aws-sdk/client-s3";
import type { ByteSink } from "../../base/bytes.ts";
import { errorCode } from "../../base/errors.ts";
import { MIB } from "../../base/units.ts";
import { StoreError } from "../remote/retry.ts";
import type { Location } from "../storage.ts";
import type { Bucket } from "./bucket.ts";
import { head } from "./objects.ts";

const FIRST_PART_BYTES = 8 * MIB;
/** S3 takes 10,000 parts. With the size doubled after this many, they hold its largest object. */
const PARTS_OF_ONE_SIZE = 1000;
/** Tells a writer whose answer was lost that the object is its own. */
const WRITER = "howdah-writer";

/** A multipart upload. No reader sees it until it is completed. */
export interface Upload {
  readonly file: Location;
  readonly writer: string;
  readonly uploadId: string;
  readonly parts: CompletedPart[];
}

export interface UploadEnding {
  /** Told before any data is sent. */
  onStarted?(upload: Upload): void;
  /** Stores a file of at most one part. Without it, only an empty file has no upload. */
  small?(content: Buffer): Promise<void>;
  empty?(): void;
  uploaded(upload: Upload): Promise<void> | void;
}

const md5 = (content: Buffer): string => createHash("md5").update(content).digest("base64");
const condition = (overwrite: boolean): string | undefined => (overwrite ? undefined : "*");

async function unlessOwn(bucket: Bucket, file: Location, writer: string, error: unknown): Promise<void> {
  const code = errorCode(error);
  if (code !== "EEXIST" && code !== "ENOENT") throw error;
  if ((await head(bucket, file))?.Metadata?.[WRITER] === writer) return;
  throw code === "EEXIST" ? new StoreError(`${file} already exists.`, { code }) : error;
}

export async function putObject(
  bucket: Bucket,
  file: Location,
  Body: Buffer,
  overwrite: boolean,
): Promise<void> {
  const writer = randomUUID();
  const request = {
    Body,
    ContentMD5: md5(Body),
    IfNoneMatch: condition(overwrite),
    Metadata: { [WRITER]: writer },
  };
  await bucket
    .call(file, (s3, object) => s3.putObject({ ...object, ...bucket.encryption, ...request }))
    .catch((error: unknown) => unlessOwn(bucket, file, writer, error));
}

export async function completeUpload(bucket: Bucket, upload: Upload, overwrite: boolean): Promise<void> {
  const { file, writer, uploadId, parts } = upload;
  const request = {
    UploadId: uploadId,
    MultipartUpload: { Parts: parts },
    IfNoneMatch: condition(overwrite),
  };
  await bucket
    .call(file, (s3, object) => s3.completeMultipartUpload({ ...object, ...request }))
    .catch((error: unknown) => unlessOwn(bucket, file, writer, error));
}

/** Never throws: what is left costs storage, but no reader can see it. */
export async function abortUpload(bucket: Bucket, { file, uploadId }: Upload): Promise<void> {
  await bucket
    .call(file, (s3, object) => s3.abortMultipartUpload({ ...object, UploadId: uploadId }))
    .catch(() => undefined);
}

/** Sends one part while the next fills. Each is checked by the server, and repeated on its own. */
export function uploadSink(bucket: Bucket, file: Location, ending: UploadEnding): ByteSink {
  let held: Buffer[] = [];
  let heldBytes = 0;
  let partCount = 0;
  let upload: Upload | undefined;
  let sending = Promise.resolve();
  let isFinished = false;
  // Some servers insist that all parts but the last are of one size.
  const partBytes = (): number => FIRST_PART_BYTES * 2 ** Math.floor(partCount / PARTS_OF_ONE_SIZE);

  async function start(): Promise<Upload> {
    const writer = randomUUID();
    const { UploadId } = await bucket.call(file, (s3, object) =>
      s3.createMultipartUpload({ ...object, ...bucket.encryption, Metadata: { [WRITER]: writer } }),
    );
    upload = { file, writer, uploadId: UploadId!, parts: [] };
    ending.onStarted?.(upload);
    return upload;
  }

  async function send(Body: Buffer, PartNumber: number): Promise<void> {
    const { uploadId, parts } = upload ?? (await start());
    const request = { UploadId: uploadId, PartNumber, Body, ContentMD5: md5(Body) };
    const { ETag } = await bucket.call(file, (s3, object) => s3.uploadPart({ ...object, ...request }));
    parts.push({ PartNumber, ETag });
  }

  async function sendPart(): Promise<void> {
    await sending;
    const all = held.length === 1 ? held[0]! : Buffer.concat(held);
    const body = all.subarray(0, partBytes());
    held = [all.subarray(body.length)];
    heldBytes -= body.length;
    sending = send(body, ++partCount);
    sending.catch(() => undefined);
  }

  return {
    async write(bytes) {
      held.push(Buffer.from(bytes));
      heldBytes += bytes.length;
      while (heldBytes > partBytes()) await sendPart();
    },

    async finish() {
      if (partCount === 0 && ending.small) return ending.small(Buffer.concat(held));
      if (heldBytes === 0 && ending.empty) return ending.empty();
      await sendPart();
      await sending;
      await ending.uploaded(upload!);
      isFinished = true;
    },

    async [Symbol.asyncDispose]() {
      await sending.catch(() => undefined);
      if (upload && !isFinished) await abortUpload(bucket, upload);
    },
  };
}
