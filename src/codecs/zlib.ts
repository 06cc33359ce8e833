import type { Transform } from "node:stream";
import * as zlib from "node:zlib";
import { type ByteSink, type ByteSource, sourceOfChunks } from "../base/bytes.ts";
import { errorCode } from "../base/errors.ts";
import { SourceReader } from "../base/source-reader.ts";
import { KIB } from "../base/units.ts";
import { blockSink } from "./block-sink.ts";
import type { Codec } from "./codec.ts";
import { cutShort, damaged, tooLarge } from "./errors.ts";

type Engine = Transform & zlib.Zlib;

interface ZlibFormat {
  readonly name: string;
  /** Zeros after the last stream are skipped. Tapes and `dd` pad files so, and the gzip program allows it. */
  readonly mayBePadded?: true;
  readonly decoder: (options: zlib.ZlibOptions) => Engine;
  readonly encoder: (options: zlib.ZlibOptions) => Engine;
  readonly compress: (plain: Buffer, options: zlib.ZlibOptions) => Buffer;
  readonly decompress: (compressed: Buffer, options: zlib.ZlibOptions) => unknown;
}

const CHUNK_BYTES = 256 * KIB;
/** The engine works on another thread, and this lets it run ahead of its reader. */
const OPTIONS = { chunkSize: CHUNK_BYTES, readableHighWaterMark: 2 * CHUNK_BYTES };

export const gzip = zlibCodec({
  name: "gzip",
  mayBePadded: true,
  decoder: zlib.createGunzip,
  encoder: zlib.createGzip,
  compress: zlib.gzipSync,
  decompress: zlib.gunzipSync,
});

export const deflate = zlibCodec({
  name: "zlib",
  decoder: zlib.createInflate,
  encoder: zlib.createDeflate,
  compress: zlib.deflateSync,
  decompress: zlib.inflateSync,
});

// Node's decoders stop in silence at bytes after a stream, so each remainder gets a decoder of its own.
function zlibCodec(format: ZlibFormat): Codec {
  return {
    decode: (compressed) => sourceOfChunks(decodeStreams(compressed, format)),
    encode: (compressed) => blockSink(encodingSink(format.encoder(OPTIONS), compressed), CHUNK_BYTES),
    compress: (plain) => format.compress(plain, { chunkSize: chunkSizeFor(plain) }),
    decompress: (compressed, maxBytes) => decompressStreams(compressed, maxBytes, format),
  };
}

/** Small buffers come from Node's pool, which matters with one call a record. */
function chunkSizeFor(input: Buffer): number {
  return Math.min(4 * input.length + 256, CHUNK_BYTES);
}

function decompressStreams(compressed: Buffer, maxBytes: number, { name, decompress }: ZlibFormat): Buffer {
  const parts: Buffer[] = [];
  let rest = compressed;
  let total = 0;
  try {
    do {
      const options = { info: true, chunkSize: chunkSizeFor(rest), maxOutputLength: maxBytes - total + 1 };
      const { buffer, engine } = decompress(rest, options) as { buffer: Buffer; engine: Engine };
      parts.push(buffer);
      total += buffer.length;
      if (total > maxBytes) throw tooLarge(name, maxBytes);
      rest = rest.subarray(engine.bytesWritten);
    } while (rest.length > 0);
  } catch (error) {
    throw errorCode(error) === "ERR_BUFFER_TOO_LARGE" ? tooLarge(name, maxBytes) : explained(name, error);
  }
  return parts.length === 1 ? parts[0]! : Buffer.concat(parts);
}

async function* decodeStreams(compressed: ByteSource, format: ZlibFormat): AsyncGenerator<Buffer> {
  const { name, decoder, mayBePadded } = format;
  const reader = new SourceReader(compressed);
  // A file of no bytes is cut short too, as it is for Hadoop.
  if (!(await reader.has(1))) throw cutShort(name);
  do {
    const engine = decoder(OPTIONS);
    const fed = feed(engine, reader).catch((error: Error) => engine.destroy(error));
    try {
      yield* engine;
    } catch (error) {
      throw explained(name, error);
    } finally {
      engine.destroy();
      await fed;
    }
    if (mayBePadded) await skipPadding(reader, name);
  } while (await reader.has(1));
}

async function skipPadding(reader: SourceReader, name: string): Promise<void> {
  if (!(await reader.has(1)) || reader.bytes[reader.at] !== 0) return;
  while (await reader.has(1)) {
    if (reader.take(reader.available).some((byte) => byte !== 0))
      throw damaged(name, "other bytes follow the zeros after a stream");
  }
}

/** Stops at the first bytes that the engine leaves unused. */
async function feed(engine: Engine, reader: SourceReader): Promise<void> {
  do {
    const before = engine.bytesWritten;
    await write(engine, reader.bytes.subarray(reader.at));
    reader.at += engine.bytesWritten - before;
  } while (!engine.destroyed && reader.available === 0 && (await reader.has(1)));
  if (!engine.destroyed) engine.end();
}

/** Also settles if the engine fails or is destroyed, when it never calls back. Its reader learns why. */
function write(engine: Engine, chunk: Uint8Array): Promise<void> {
  return new Promise((resolve) => {
    engine.once("close", resolve).write(chunk, () => {
      engine.off("close", resolve);
      resolve();
    });
  });
}

function explained(name: string, error: unknown): unknown {
  const code = errorCode(error);
  if (code === "Z_BUF_ERROR") return cutShort(name);
  return code?.startsWith("Z_") ? damaged(name, (error as Error).message) : error;
}

/** Keeps the blocks that it is given, and compresses one while the caller fills the next. */
function encodingSink(engine: Engine, compressed: ByteSink): ByteSink {
  const copied = (async () => {
    for await (const chunk of engine) await compressed.write(chunk as Buffer);
  })();
  copied.catch(() => undefined); // Reported by write or finish.
  let written = Promise.resolve();
  return {
    async write(block) {
      await written;
      if (engine.destroyed) await copied;
      written = write(engine, block);
    },
    async finish() {
      await written;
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
