import startLibrary, { type Libbzip2 } from "libbzip2-wasm";
import type { Encoder } from "../block-codec.ts";
import { BitReader, END_MAGIC, MARK_BITS, STREAM_HEADER_BYTES, combineChecksums } from "./bits.ts";

/** bzip2's first step can make 5 bytes of 4, and the result must fit one block of 899,981. */
export const PLAIN_BLOCK_BYTES = 719_000;
const LEVEL = 9;
/** libbzip2's default. */
const WORK_FACTOR = 30;

export async function loadEncoder(): Promise<() => Encoder> {
  // The library adds handlers that would end the process in its own way.
  const emitter: NodeJS.EventEmitter = process;
  const removals: (() => void)[] = [];
  const note = (event: string, listener: () => void): number =>
    removals.push(() => emitter.off(event, listener));
  let library!: Libbzip2;
  await new Promise<void>((onRuntimeInitialized) => {
    emitter.on("newListener", note);
    library = startLibrary({ onRuntimeInitialized });
    emitter.off("newListener", note);
    for (const remove of removals) remove();
  });
  return () => new StreamEncoder(library);
}

/**
 * The library makes a whole stream of each block. They are joined into one stream, because many readers,
 * Hadoop's for SequenceFiles among them, stop at the end of the first.
 */
class StreamEncoder implements Encoder {
  readonly #library: Libbzip2;
  #header = Buffer.from(`BZh${LEVEL}`);
  #checksum = 0;
  /** The low `#pendingBits` of this do not fill a byte yet. */
  #pending = 0;
  #pendingBits = 0;

  constructor(library: Libbzip2) {
    this.#library = library;
  }

  add(block: Uint8Array): Uint8Array {
    const result = this.#library.compressBZ2(block, LEVEL, WORK_FACTOR);
    const { error, output } = result;
    try {
      if (error !== 0) throw new Error(`libbzip2 failed with error ${error}.`);
      const end = endMarkOf(output);
      this.#checksum = combineChecksums(this.#checksum, new BitReader(output, end + 48).readWide(32));
      return this.#append(output.subarray(STREAM_HEADER_BYTES), end - 8 * STREAM_HEADER_BYTES);
    } finally {
      this.#library._free(output.byteOffset);
      result.delete();
    }
  }

  end(): Uint8Array {
    const padded = Buffer.alloc(MARK_BITS / 8 + 1);
    padded.writeUInt32BE(this.#checksum, padded.writeUIntBE(END_MAGIC, 0, 6));
    return this.#append(padded, MARK_BITS + 7);
  }

  /** Adds the first bits of `bytes` to the stream, and returns the bytes that are now whole. */
  #append(bytes: Uint8Array, bitCount: number): Buffer {
    const out = Buffer.allocUnsafe(this.#header.length + ((this.#pendingBits + bitCount) >> 3));
    let written = this.#header.copy(out);
    this.#header = Buffer.alloc(0);
    for (let at = 0; at < bitCount; at += 8) {
      const count = Math.min(bitCount - at, 8);
      this.#pending = ((this.#pending & 255) << count) | (bytes[at >> 3]! >> (8 - count));
      this.#pendingBits += count;
      if (this.#pendingBits >= 8) out[written++] = this.#pending >> (this.#pendingBits -= 8);
    }
    return out;
  }
}

/** In bits. Up to 7 bits of padding follow the mark. */
function endMarkOf(stream: Uint8Array): number {
  const last = 8 * stream.length - MARK_BITS;
  for (let at = last; at > last - 8; at--)
    if (new BitReader(stream, at).readWide(48) === END_MAGIC) return at;
  throw new Error("libbzip2 wrote no end mark.");
}
