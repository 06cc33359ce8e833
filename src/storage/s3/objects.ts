// Looks up, lists and deletes objects. A folder is a prefix that some key starts with.
import type { HeadObjectOutput, ListObjectsV2Output } from "@aws-sdk/client-s3";
import { errorCode } from "../../base/errors.ts";
import { inParallel } from "../../base/parallel.ts";
import { unlessStopped } from "../../base/signals.ts";
import { byLocation, childOf, rootOf } from "../location.ts";
import { COMMIT_WIDTH } from "../remote/attempts.ts";
import { StoreError, notFound } from "../remote/retry.ts";
import type { FileInfo, Location } from "../storage.ts";
import { type Bucket, ENDPOINT_HINT, keyOf } from "./bucket.ts";

/** How Amazon EMR and Hadoop's old s3n marked a folder. */
const OLD_FOLDER_MARK = "_$folder$";

function prefixOf(folder: Location): string {
  return keyOf(childOf(folder, ""));
}

export function head(bucket: Bucket, file: Location): Promise<HeadObjectOutput | undefined> {
  return unlessStopped(bucket.call(file, (s3, object) => s3.headObject(object))).catch((error: unknown) => {
    if (errorCode(error) === "ENOENT") return undefined;
    throw error;
  });
}

async function* pages(
  bucket: Bucket,
  folder: Location,
  options: { Delimiter?: string; MaxKeys?: number },
): AsyncGenerator<ListObjectsV2Output> {
  let ContinuationToken: string | undefined;
  do {
    const query = { Prefix: prefixOf(folder), ContinuationToken, ...options };
    const page = await unlessStopped(
      bucket.call(folder, async (s3, { Bucket }) =>
        checkedPage(await s3.listObjectsV2({ Bucket, ...query }), folder),
      ),
    );
    ContinuationToken = page.IsTruncated ? page.NextContinuationToken : undefined;
    if (page.IsTruncated && !ContinuationToken)
      throw new StoreError(`The server cut the listing of ${folder} short, and gave no way to go on.`);
    yield page;
  } while (ContinuationToken);
}

/** The SDK reads any body with status 200, such as a gateway's sign-in page, as an empty listing. */
function checkedPage(page: ListObjectsV2Output, folder: Location): ListObjectsV2Output {
  if (page.IsTruncated !== undefined || page.Name !== undefined) return page;
  throw new StoreError(`The server's answer for ${folder} is not a listing.`, {
    isPassing: true,
    hint: ENDPOINT_HINT,
  });
}

/** In whole seconds, since a listing is more exact than a look-up and the two must agree. */
function fileInfo(location: Location, bytes = 0, modified?: Date): FileInfo {
  return {
    location,
    kind: "file",
    bytes,
    modifiedMs: modified && Math.floor(modified.getTime() / 1000) * 1000,
  };
}

export async function statObject(bucket: Bucket, location: Location): Promise<FileInfo | undefined> {
  const isRoot = keyOf(location) === "";
  const object = isRoot ? undefined : await head(bucket, location);
  const file = object && fileInfo(location, object.ContentLength, object.LastModified);
  // Some servers, and some tools, leave an empty object under a folder's own name.
  if (file && file.bytes > 0) return file;
  for await (const { Contents = [] } of pages(bucket, location, { MaxKeys: 1 }))
    if (isRoot || Contents.length > 0) return { location, kind: "folder", bytes: 0 };
  return file;
}

export async function listFolder(bucket: Bucket, folder: Location): Promise<FileInfo[]> {
  const prefix = prefixOf(folder);
  const entries: FileInfo[] = [];
  const folders = new Set<Location>();
  let exists = prefix === "";
  function add(name: string, describe: (location: Location) => FileInfo): void {
    const location = childOf(folder, name);
    // A key may hold `..` or `//`. As a path, that would lead somewhere else.
    const nameFault = name === "" ? "is empty, since a key holds //" : `is ${name}, which no path can hold`;
    entries.push(
      /^\.{0,2}$/.test(name) ? { location, kind: "other", nameFault, bytes: 0 } : describe(location),
    );
  }
  for await (const { Contents = [], CommonPrefixes = [] } of pages(bucket, folder, { Delimiter: "/" })) {
    exists ||= Contents.length + CommonPrefixes.length > 0;
    for (const { Key = "", Size, LastModified } of Contents) {
      if (Key !== prefix && !(Key.endsWith(OLD_FOLDER_MARK) && Size === 0))
        add(Key.slice(prefix.length), (location) => fileInfo(location, Size, LastModified));
    }
    for (const { Prefix = "" } of CommonPrefixes) {
      add(Prefix.slice(prefix.length, -1), (location) => ({ location, kind: "folder", bytes: 0 }));
      folders.add(entries.at(-1)!.location);
    }
  }
  if (!exists && !(await statObject(bucket, folder))) throw notFound(folder);
  const isFolderMark = ({ kind, bytes, location }: FileInfo): boolean =>
    kind === "file" && bytes === 0 && folders.has(location);
  return entries.filter((entry) => !isFolderMark(entry)).toSorted(byLocation);
}

/** Every object below a folder, with the marks of folders, which end in a slash. */
export async function* objectsBelow(bucket: Bucket, folder: Location): AsyncGenerator<Location[]> {
  for await (const { Contents = [] } of pages(bucket, folder, {}))
    yield Contents.map(({ Key }) => `${rootOf(folder)}/${Key}`);
}

/** One request each: a batch needs a checksum that compatible servers disagree on. */
export function deleteObjects(bucket: Bucket, objects: Iterable<Location>): Promise<void> {
  return inParallel(objects, COMMIT_WIDTH, (location) =>
    bucket.call(location, (s3, object) => s3.deleteObject(object)),
  );
}
