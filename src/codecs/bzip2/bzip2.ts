import { blockCodec, runDecoder } from "../block-codec.ts";
import type { Codec } from "../codec.ts";
import { decodeBlocks } from "./decoder.ts";
import { PLAIN_BLOCK_BYTES, loadEncoder } from "./encoder.ts";

let loading: Promise<Codec> | undefined;

export function loadBzip2(): Promise<Codec> {
  return (loading ??= load());
}

async function load(): Promise<Codec> {
  const codec = blockCodec({
    name: "bzip2",
    blockBytes: PLAIN_BLOCK_BYTES,
    newEncoder: await loadEncoder(),
    decode: (input) => decodeBlocks(input, true, (bytes) => bytes),
  });
  return {
    ...codec,
    decodeFrom: (compressed, start) =>
      runDecoder(compressed, start, (reader) =>
        decodeBlocks(reader, start === 0, (bytes) => ({ bytes, position: reader.position })),
      ),
  };
}
