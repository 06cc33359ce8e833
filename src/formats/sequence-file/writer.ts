import { createHash } from "node:crypto";
import type { ByteSink } from "../../base/bytes.ts";
import { KIB } from "../../base/units.ts";
import type { Codec } from "../../codecs/codec.ts";
import { writeVInt } from "../writables/vint.ts";
import { SYNC_BYTES, type SequenceFormat, encodeHeader, loadCodec, syncEscape } from "./header.ts";

const SYNC_INTERVAL_BYTES = 100 * KIB;
/** The default of io.seqfile.compress.blocksize. */
const BLOCK_BYTES = 1_000_000;
const FLUSH_BYTES = 256 * KIB;
const NOTHING = Buffer.alloc(0);

/** Writes serialised keys and values. Finishing or disposing of it does the same to the sink. */
export class SequenceWriter implements AsyncDisposable {
  readonly #sink: ByteSink;
  readonly #format: SequenceFormat;
  readonly #codec: Codec | undefined;
  readonly #blockBytes: number;
  readonly #out = new Builder();
  readonly #block = {
    keyLengths: new Builder(),
    keys: new Builder(),
    valueLengths: new Builder(),
    values: new Builder(),
  };
  #blockRecords = 0;
  #escape: Buffer | undefined;
  #flushedBytes = 0;
  #lastSyncEnd = 0;

  static async open(
    sink: ByteSink,
    format: SequenceFormat,
    blockBytes = BLOCK_BYTES,
  ): Promise<SequenceWriter> {
    return new SequenceWriter(sink, format, await loadCodec(format), blockBytes);
  }

  constructor(sink: ByteSink, format: SequenceFormat, codec: Codec | undefined, blockBytes: number) {
    this.#sink = sink;
    this.#format = format;
    this.#codec = codec;
    this.#blockBytes = blockBytes;
  }

  /** Copies the record. Call `flush` after each batch of records, or whenever this returns false. */
  append(key: Buffer, value: Buffer): boolean {
    if (!this.#escape) this.#addHeader(key, value);
    if (this.#format.compression?.type === "block") this.#addToBlock(key, value);
    else this.#addRecord(key, this.#codec?.compress(value) ?? value);
    return this.#out.length < FLUSH_BYTES;
  }

  /** Passes on what is ready. When it is called makes no difference to the file. */
  async flush(): Promise<void> {
    this.#flushedBytes += this.#out.length;
    if (this.#out.length > 0) await this.#sink.write(this.#out.take());
  }

  async finish(): Promise<void> {
    if (!this.#escape) this.#addHeader(NOTHING, NOTHING);
    if (this.#blockRecords > 0) this.#closeBlock();
    await this.flush();
    await this.#sink.finish();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#sink[Symbol.asyncDispose]();
  }

  /**
   * Hadoop's marker is random. Ours must repeat from run to run, yet differ from that of a SequenceFile
   * stored inside this one, so it depends on the first record.
   */
  #addHeader(key: Buffer, value: Buffer): void {
    const header = encodeHeader(this.#format);
    const sync = createHash("sha256")
      .update(header)
      .update(key)
      .update(value)
      .digest()
      .subarray(0, SYNC_BYTES);
    this.#out.add(header);
    this.#out.add(sync);
    this.#escape = syncEscape(sync);
  }

  #addRecord(key: Buffer, value: Buffer): void {
    const out = this.#out;
    if (this.#flushedBytes + out.length >= this.#lastSyncEnd + SYNC_INTERVAL_BYTES) {
      out.add(this.#escape!);
      this.#lastSyncEnd = this.#flushedBytes + out.length;
    }
    out.addInt(key.length + value.length);
    out.addInt(key.length);
    out.add(key);
    out.add(value);
  }

  #addToBlock(key: Buffer, value: Buffer): void {
    const { keyLengths, keys, valueLengths, values } = this.#block;
    keyLengths.addVInt(key.length);
    keys.add(key);
    valueLengths.addVInt(value.length);
    values.add(value);
    this.#blockRecords++;
    // Records with no bytes at all fill a block too.
    if (Math.max(keys.length + values.length, this.#blockRecords) >= this.#blockBytes) this.#closeBlock();
  }

  #closeBlock(): void {
    this.#out.add(this.#escape!);
    this.#out.addVInt(this.#blockRecords);
    this.#blockRecords = 0;
    for (const column of Object.values(this.#block)) {
      const compressed = this.#codec!.compress(column.take());
      this.#out.addVInt(compressed.length);
      this.#out.add(compressed);
    }
  }
}

class Builder {
  #bytes = NOTHING;
  length = 0;

  add(bytes: Buffer): void {
    this.#withRoom(bytes.length).set(bytes, this.length);
    this.length += bytes.length;
  }

  addInt(value: number): void {
    this.length = this.#withRoom(4).writeInt32BE(value, this.length);
  }

  addVInt(value: number): void {
    this.length = writeVInt(this.#withRoom(5), this.length, value);
  }

  /** Empties the builder. The next addition overwrites the result. */
  take(): Buffer {
    const bytes = this.#bytes.subarray(0, this.length);
    this.length = 0;
    return bytes;
  }

  #withRoom(count: number): Buffer {
    const needed = this.length + count;
    if (needed > this.#bytes.length) this.#bytes = Buffer.concat([this.#bytes], needed + this.#bytes.length);
    return this.#bytes;
  }
}
