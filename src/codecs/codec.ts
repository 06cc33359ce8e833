import type { ByteSink, ByteSource } from "../base/bytes.ts";

/** Decoded bytes, which the next stretch may overwrite. */
export interface Stretch {
  readonly bytes: Buffer;
  /** Where their compressed block starts in the file. */
  readonly position: number;
}

export interface Codec {
  /**
   * Reads every concatenated stream. Truncated or corrupt data is an error. `compressed` stays the
   * caller's to dispose of.
   */
  decode(compressed: ByteSource): ByteSource;
  /** Finishing or disposing of the result does the same to `compressed`. */
  encode(compressed: ByteSink): ByteSink;
  /** Like `encode`, in one step. */
  compress(plain: Buffer): Buffer;
  /** Like `decode`, in one step. More than `maxBytes` is an error. */
  decompress(compressed: Buffer, maxBytes: number): Buffer;
  /**
   * Only for a splittable codec: decodes from the first block that starts at or after `start`.
   * `compressed` gives the file from `start` to its end. `openSplitLines` cuts the result into splits.
   */
  readonly decodeFrom?: (compressed: ByteSource, start: number) => AsyncGenerator<Stretch>;
}

export interface CodecEntry {
  readonly extension: string;
  /** The simple name of Hadoop's class. */
  readonly className: string;
  /** Whether the codec has `decodeFrom`. */
  readonly isSplittable?: true;
  readonly load: () => Promise<Codec>;
}

export const CODECS: readonly CodecEntry[] = [
  { extension: ".gz", className: "GzipCodec", load: async () => (await import("./zlib.ts")).gzip },
  { extension: ".deflate", className: "DefaultCodec", load: async () => (await import("./zlib.ts")).deflate },
  { extension: ".deflate", className: "DeflateCodec", load: async () => (await import("./zlib.ts")).deflate },
  {
    extension: ".bz2",
    className: "BZip2Codec",
    isSplittable: true,
    load: async () => (await import("./bzip2/bzip2.ts")).loadBzip2(),
  },
  { extension: ".snappy", className: "SnappyCodec", load: async () => (await import("./snappy.ts")).snappy },
  { extension: ".lz4", className: "Lz4Codec", load: async () => (await import("./lz4.ts")).lz4 },
  {
    extension: ".zst",
    className: "ZStandardCodec",
    load: async () => (await import("./zstd.ts")).loadZstd(),
  },
];

/** As in Hadoop, the end of a file's name decides, in any letter case. */
export function codecOf(fileName: string): CodecEntry | undefined {
  const name = fileName.toLowerCase();
  return CODECS.find(({ extension }) => name.endsWith(extension));
}
