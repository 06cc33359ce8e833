import type { Readable } from "node:stream";
import type { ByteSource } from "../../base/bytes.ts";
import { unlessStopped } from "../../base/signals.ts";
import type { Location } from "../storage.ts";
import { type Patience, StoreError, retrying } from "./retry.ts";

export function changedWhileRead(file: Location): StoreError {
  return new StoreError(`${file} changed while it was being read.`, { hint: "Run the command again." });
}

interface Range {
  readonly file: Location;
  readonly start: number;
  readonly end: number;
}

/**
 * Reads a range over as many connections as it takes. `connect` gives the bytes from an offset on, and must
 * refuse a file that is no longer the one that it first saw. Only the count of bytes says that all have come.
 */
export function resumingSource(
  { file, start, end }: Range,
  patience: Patience,
  connect: (offset: number) => Promise<Readable>,
): ByteSource {
  let received = start;
  let unread: Buffer = Buffer.alloc(0);
  let body: Readable | undefined;
  let chunks: AsyncIterator<Buffer, undefined> | undefined;

  async function receive(): Promise<Buffer> {
    chunks ??= (body = await connect(received))[Symbol.asyncIterator]();
    const { value } = await chunks.next().catch(() => ({ value: undefined }));
    if (value) return value.subarray(0, end - received);
    chunks = undefined;
    throw new StoreError(`Reading ${file} broke off at byte ${received}, and could not be resumed.`, {
      isPassing: true,
      hint: "Check the network and the store, then run the command again.",
    });
  }

  return {
    async read(space) {
      if (unread.length === 0 && received < end) {
        unread = await unlessStopped(retrying(patience, receive));
        received += unread.length;
      }
      const count = unread.copy(space());
      unread = unread.subarray(count);
      return count;
    },
    async [Symbol.asyncDispose]() {
      body?.destroy();
    },
  };
}
