import { createHash } from "node:crypto";
import { type ByteSink, chunksOf } from "../../base/bytes.ts";
import { unfinishedName } from "../disk-store.ts";
import { childOf, parentOf } from "../location.ts";
import { StoreError } from "../remote/retry.ts";
import type { Location, Storage, WriteOptions } from "../storage.ts";

/** Writes under a hidden name, and has `publish` rename that once the content is known to be whole. */
export function wholeFileSink(
  storage: Storage,
  file: Location,
  { verify }: WriteOptions,
  publish: (unfinished: Location) => Promise<void>,
): ByteSink {
  const unfinished = childOf(parentOf(file), unfinishedName());
  const sink = storage.create(unfinished);
  const sent = verify ? createHash("sha256") : undefined;
  let sentBytes = 0;
  let isPublished = false;

  async function readsBack(digest: Buffer): Promise<boolean> {
    const stored = createHash("sha256");
    await using source = storage.open(unfinished, 0, sentBytes);
    for await (const chunk of chunksOf(source)) stored.update(chunk);
    return stored.digest().equals(digest);
  }

  return {
    write(bytes) {
      sent?.update(bytes);
      sentBytes += bytes.length;
      return sink.write(bytes);
    },
    async finish() {
      await sink.finish();
      if (sent && !(await readsBack(sent.digest())))
        throw new StoreError(`The copy of ${file} on HDFS differs from what was sent.`, { isPassing: true });
      await publish(unfinished);
      isPublished = true;
    },
    async [Symbol.asyncDispose]() {
      await sink[Symbol.asyncDispose]();
      // The failure that led here is the one to report.
      if (!isPublished) await storage.remove(unfinished, false).catch(() => undefined);
    },
  };
}
