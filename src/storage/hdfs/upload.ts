import type { ByteSink } from "../../base/bytes.ts";
import { MIB } from "../../base/units.ts";
import { StoreError, retrying } from "../remote/retry.ts";
import type { Location } from "../storage.ts";
import type { Exchange, WebHdfsClient } from "./client.ts";

/** A file up to this size is held back, so that it can be sent again if the connection breaks. */
const HELD_BYTES = 8 * MIB;

/**
 * Writes a file in one request. A DataNode keeps the lease of an upload that broke off, so a long one cannot
 * be continued: it fails, and the task or the copy starts again. An append is never repeated.
 */
export function uploadSink(client: WebHdfsClient, file: Location, op: "CREATE" | "APPEND"): ByteSink {
  const { patience } = client;
  const start = (): Promise<Exchange> =>
    op === "CREATE"
      ? client.upload("PUT", file, { op, overwrite: true })
      : client.upload("POST", file, { op });
  let held: Buffer[] = [];
  let heldBytes = 0;
  let exchange: Exchange | undefined;
  let failure: Error | undefined;
  let wake: (() => void) | undefined;

  async function open(): Promise<Exchange> {
    const opened = await retrying(patience, start);
    const stop = (error: Error): void => {
      failure = error;
      wake?.();
    };
    const early = new StoreError(`HDFS closed ${file} before all of it was sent.`, { isPassing: true });
    opened.response.then(() => stop(early), stop);
    return opened;
  }

  async function flush(): Promise<Exchange> {
    const { request } = (exchange ??= await open());
    const chunks = held;
    [held, heldBytes] = [[], 0];
    request.setTimeout(patience.timeoutMs);
    for (const chunk of chunks) {
      if (failure) break;
      await new Promise<void>((resolve) => {
        wake = resolve;
        // A write that fails is reported by the response, which says more.
        request.write(chunk, (error) => error || resolve());
      });
    }
    if (failure) throw failure;
    // The task may take any time over its next record.
    request.setTimeout(0);
    return exchange;
  }

  return {
    async write(bytes) {
      held.push(Buffer.from(bytes));
      heldBytes += bytes.length;
      if (heldBytes > (exchange ? MIB : HELD_BYTES)) await flush();
    },

    async finish() {
      if (exchange || op === "APPEND") {
        const { request, response } = await flush();
        request.setTimeout(patience.timeoutMs).end();
        await response;
        return;
      }
      const content = Buffer.concat(held);
      await retrying(patience, async () => {
        const { request, response } = await start();
        request.end(content);
        await response;
      });
    },

    [Symbol.asyncDispose]: async () => void exchange?.request.destroy(),
  };
}
