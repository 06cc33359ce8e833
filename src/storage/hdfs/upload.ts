import type { ByteSink } from "../../base/bytes.ts";
import { MIB } from "../../base/units.ts";
import { StoreError, retrying } from "../remote/retry.ts";
import type { Location } from "../storage.ts";
import type { Exchange, WebHdfsClient } from "./client.ts";

/** A file up to this size is sent only once it is whole, so it holds no DataNode's thread meanwhile. */
const HELD_BYTES = 8 * MIB;
/** What was sent last is kept for sending again. This is more than the two ends' socket buffers hold. */
const KEPT_BYTES = 16 * MIB;

/**
 * Writes a file in one request. If that breaks, the DataNode closes the file at the last byte it got, and an
 * append goes on from there. The user's own append is never repeated, as others may be appending too.
 */
export function uploadSink(client: WebHdfsClient, file: Location, op: "CREATE" | "APPEND"): ByteSink {
  const { patience } = client;
  /** The file's bytes from `keptFrom` to `end`. Those before `sent` have gone into the exchange. */
  const kept: Buffer[] = [];
  let [keptFrom, sent, end] = [0, 0, 0];
  let exchange: Exchange | undefined;
  let failure: Error | undefined;
  let wake: (() => void) | undefined;

  const startAppend = (): Promise<Exchange> => client.upload("POST", file, { op: "APPEND" });

  /** An append is refused until the broken upload has closed the file, and only then is its length final. */
  async function storedBytes(): Promise<number> {
    const { request, response } = await startAppend();
    request.end();
    await response;
    type Answer = { FileStatus: { length: number } };
    return (await client.callOnce<Answer>("GET", file, { op: "GETFILESTATUS" })).FileStatus.length;
  }

  async function start(): Promise<Exchange> {
    if (op === "APPEND") return retrying(patience, startAppend);
    // Starting afresh, while that is possible, works even where HDFS cannot append.
    sent = keptFrom === 0 ? 0 : await storedBytes();
    if (sent < keptFrom || sent > end) {
      throw new StoreError(
        `The upload of ${file} broke off, and HDFS has ${sent} of its ${end} bytes so far, so it cannot go on.`,
        { isPassing: true, hint: "Try again. A gateway that holds back much of an upload can cause this." },
      );
    }
    return keptFrom === 0 ? client.upload("PUT", file, { op, overwrite: true }) : startAppend();
  }

  async function open(): Promise<Exchange> {
    const opened = await start();
    const stop = (error: Error): void => {
      if (exchange !== opened) return;
      failure = error;
      wake?.();
    };
    const early = new StoreError(`HDFS closed ${file} before all of it was sent.`, { isPassing: true });
    [exchange, failure] = [opened, undefined];
    opened.response.then(() => stop(early), stop);
    return opened;
  }

  async function sendRest({ request }: Exchange): Promise<void> {
    let offset = keptFrom;
    for (const chunk of kept) {
      offset += chunk.length;
      if (failure || offset <= sent) continue;
      await new Promise<void>((resolve) => {
        wake = resolve;
        // A write that fails is reported by the response, which says more.
        request.write(chunk.subarray(sent - offset), (error) => error || resolve());
      });
      sent = offset;
    }
    if (failure) throw failure;
  }

  function deliver(isLast: boolean): Promise<void> {
    return retrying(op === "APPEND" ? { attempts: 1 } : patience, async () => {
      const current = exchange ?? (await open());
      try {
        current.request.setTimeout(patience.timeoutMs);
        await sendRest(current);
        // The task may take any time over its next record.
        if (!isLast) return void current.request.setTimeout(0);
        current.request.end();
        await current.response;
      } catch (error) {
        exchange = undefined;
        current.request.destroy();
        throw error;
      }
    });
  }

  return {
    async write(bytes) {
      kept.push(Buffer.from(bytes));
      end += bytes.length;
      if (end - sent <= (exchange ? MIB : HELD_BYTES)) return;
      await deliver(false);
      while (end - keptFrom - kept[0]!.length >= KEPT_BYTES) keptFrom += kept.shift()!.length;
    },
    finish: () => deliver(true),
    [Symbol.asyncDispose]: async () => void exchange?.request.destroy(),
  };
}
