import { PassThrough, type Transform } from "node:stream";
import { once } from "node:events";
import {
  type Zlib,
  createDeflate,
  createGunzip,
  createGzip,
  createInflate,
  deflateSync,
  gzipSync,
  unzipSync,
} from "node:zlib";
import { type ByteSink, type ByteSource, chunksOf } from "../base/bytes.ts";
import { errorCode, jobError } from "../base/errors.ts";
import { StreamSource } from "../base/stream-source.ts";
import { KIB } from "../base/units.ts";
import type { Codec } from "./codec.ts";

type Engine = Transform & Zlib;

const OPTIONS = { chunkSize: 128 * KIB };

export const gzip = zlibCodec("gzip", createGunzip, createGzip, gzipSync);
export const deflate = zlibCodec("zlib", createInflate, createDeflate, deflateSync);

function zlibCodec(
  name: string,
  decoder: (options: typeof OPTIONS) => Engine,
  encoder: (options: typeof OPTIONS) => Engine,
  compress: (plain: Buffer) => Buffer,
): Codec {
  return {
    compress,
    decompress(compressed, maxOutputLength) {
      try {
        return unzipSync(compressed, { maxOutputLength });
      } catch (error) {
        throw damaged(name, error as Error);
      }
    },
    decode(compressed) {
      const plain = new PassThrough();
      decodeStreams(compressed, () => decoder(OPTIONS), plain).then(
        () => plain.end(),
        (error: Error) => plain.destroy(errorCode(error)?.startsWith("Z_") ? damaged(name, error) : error),
      );
      return new StreamSource(plain);
    },
    encode: (compressed) => encodingSink(encoder(OPTIONS), compressed),
  };
}

/** Node's decoders stop in silence at bytes after a stream, so each remainder gets a decoder of its own. */
async function decodeStreams(
  compressed: ByteSource,
  newEngine: () => Engine,
  plain: PassThrough,
): Promise<void> {
  const chunks = chunksOf(compressed, OPTIONS.chunkSize);
  const nextChunk = async (): Promise<Buffer | undefined> =>
    (await chunks.next()).value as Buffer | undefined;
  let chunk = await nextChunk();
  while (chunk && !plain.destroyed) {
    const engine = newEngine();
    const ended = once(engine, "end");
    ended.catch(() => undefined); // Awaited below, but it may fail first.
    engine.pipe(plain, { end: false });
    let offered = 0;
    while (chunk && !plain.destroyed) {
      offered += chunk.length;
      await write(engine, chunk);
      const unused = offered - engine.bytesWritten;
      chunk = unused > 0 ? chunk.subarray(-unused) : await nextChunk();
      if (unused > 0) break;
    }
    engine.end();
    await ended;
    engine.unpipe(plain);
  }
}

function write(engine: Engine, chunk: Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => {
    // A decoder that meets bad data emits an error and never calls back.
    engine.once("error", reject).write(chunk, () => {
      engine.off("error", reject);
      resolve();
    });
  });
}

function damaged(name: string, error: Error): Error {
  return errorCode(error) === "Z_BUF_ERROR"
    ? jobError(`The ${name} data ends too soon.`, "The file is cut short: copy or download it again.")
    : jobError(
        `The ${name} data is damaged (${error.message}).`,
        "Copy the file again or, if it is not compressed, take the extension off its name.",
      );
}

function encodingSink(engine: Engine, compressed: ByteSink): ByteSink {
  const copied = (async () => {
    for await (const chunk of engine) await compressed.write(chunk as Buffer);
  })();
  copied.catch(() => undefined); // Reported by write or finish.
  return {
    write: (bytes) => (engine.destroyed ? copied : write(engine, Buffer.from(bytes)).catch(() => copied)),
    async finish() {
      engine.end();
      await copied;
      await compressed.finish();
    },
    async [Symbol.asyncDispose]() {
      engine.destroy();
      await copied.catch(() => undefined);
      await compressed[Symbol.asyncDispose]();
    },
  };
}
