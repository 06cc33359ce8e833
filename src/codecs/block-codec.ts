import { type ByteSource, sourceOfChunks } from "../base/bytes.ts";
import { SourceReader } from "../base/source-reader.ts";
import { blockSink } from "./block-sink.ts";
import type { Codec } from "./codec.ts";
import { tooLarge } from "./errors.ts";

/** Compressed bytes at hand. A decoder moves `at` on, and must look at `bytes` afresh after each request. */
export interface Input {
  readonly bytes: Buffer;
  at: number;
}

/**
 * Yields output, or a number to request that many bytes from `at` on; the answer says whether the input
 * had them. So one decoder serves both streams and whole buffers. Later output may overwrite earlier.
 */
export type Decoding<Output = Buffer> = Generator<Output | number, void, boolean>;

export interface Encoder {
  add(block: Uint8Array): Uint8Array;
  end(): Uint8Array;
}

export interface BlockFormat {
  readonly name: string;
  /** How many plain bytes an encoder is given at a time. */
  readonly blockBytes: number;
  readonly newEncoder: () => Encoder;
  readonly decode: (input: Input) => Decoding;
}

/** A codec for a format that is written, and read, a block at a time on this thread. */
export function blockCodec({ name, blockBytes, newEncoder, decode }: BlockFormat): Codec {
  return {
    decode: (compressed) => sourceOfChunks(runDecoder(compressed, 0, decode)),
    encode(compressed) {
      const encoder = newEncoder();
      return blockSink(
        {
          write: (block) => compressed.write(encoder.add(block)),
          async finish() {
            await compressed.write(encoder.end());
            await compressed.finish();
          },
          [Symbol.asyncDispose]: () => compressed[Symbol.asyncDispose](),
        },
        blockBytes,
      );
    },
    compress(plain) {
      const encoder = newEncoder();
      const parts: Uint8Array[] = [];
      for (let at = 0; at < plain.length; at += blockBytes)
        parts.push(encoder.add(plain.subarray(at, at + blockBytes)));
      return Buffer.concat([...parts, encoder.end()]);
    },
    decompress(bytes, maxBytes) {
      const input = { bytes, at: 0 };
      const decoding = decode(input);
      const parts: Buffer[] = [];
      let total = 0;
      for (let step = decoding.next(); !step.done;) {
        const { value } = step;
        if (typeof value !== "number") {
          total += value.length;
          if (total > maxBytes) decoding.throw(tooLarge(name, maxBytes));
          parts.push(Buffer.from(value));
        }
        step = decoding.next(typeof value === "number" && input.at + value <= bytes.length);
      }
      return parts.length === 1 ? parts[0]! : Buffer.concat(parts);
    },
  };
}

/** Feeds a decoder from a source whose first byte is at `offset` in its file. */
export async function* runDecoder<Output extends object>(
  source: ByteSource,
  offset: number,
  decode: (input: SourceReader) => Decoding<Output>,
): AsyncGenerator<Output> {
  const reader = new SourceReader(source, offset);
  const decoding = decode(reader);
  try {
    for (let step = decoding.next(); !step.done;) {
      const { value } = step;
      if (typeof value !== "number") yield value;
      step = decoding.next(typeof value === "number" && (await reader.has(value)));
    }
  } finally {
    decoding.return();
  }
}
