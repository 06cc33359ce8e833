import type { ByteSink, ByteSource } from "../base/bytes.ts";

export interface Codec {
  /** Reads every concatenated stream. Truncated or corrupt data is an error. */
  decode(compressed: ByteSource): ByteSource;
  /** Finishing or disposing of the result does the same to `compressed`. */
  encode(compressed: ByteSink): ByteSink;
  /** What `encode` would write, in one step. */
  compress(plain: Buffer): Buffer;
  /** What `decode` would read, in one step. More than `maxBytes` is an error. */
  decompress(compressed: Buffer, maxBytes: number): Buffer;
}

export interface CodecEntry {
  readonly extension: string;
  /** The simple name of Hadoop's class. */
  readonly className: string;
  /** Absent for a codec that Hadoop has and we lack: its files must be refused, not read as text. */
  readonly load?: () => Promise<Codec>;
}

export const CODECS: readonly CodecEntry[] = [
  { extension: ".gz", className: "GzipCodec", load: async () => (await import("./zlib.ts")).gzip },
  { extension: ".deflate", className: "DefaultCodec", load: async () => (await import("./zlib.ts")).deflate },
  { extension: ".deflate", className: "DeflateCodec", load: async () => (await import("./zlib.ts")).deflate },
  { extension: ".bz2", className: "BZip2Codec" },
  { extension: ".snappy", className: "SnappyCodec" },
  { extension: ".lz4", className: "Lz4Codec" },
  { extension: ".zst", className: "ZStandardCodec" },
];

/** As in Hadoop, the end of a file's name decides, in any letter case. */
export function codecOf(fileName: string): CodecEntry | undefined {
  const name = fileName.toLowerCase();
  return CODECS.find(({ extension }) => name.endsWith(extension));
}
