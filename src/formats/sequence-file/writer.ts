import { createHash } from "node:crypto";
import type { ByteSink } from "../../base/bytes.ts";
import { KIB } from "../../base/units.ts";
import type { Codec } from "../../codecs/codec.ts";
import { ByteBuilder } from "../byte-builder.ts";
import { type ByteText, bytesOf } from "../byte-text.ts";
import { SYNC_BYTES, type SequenceFormat, encodeHeader, loadCodec, syncEscape } from "./header.ts";

const SYNC_INTERVAL_BYTES = 100 * KIB;
/** The default of io.seqfile.compress.blocksize. */
const BLOCK_BYTES = 1_000_000;
const FLUSH_BYTES = 256 * KIB;

/** Writes serialised keys and values. Finishing or disposing of it does the same to the sink. */
export class SequenceWriter implements AsyncDisposable {
  readonly #sink: ByteSink;
  readonly #format: SequenceFormat;
  readonly #codec: Codec | undefined;
  readonly #blockBytes: number;
  readonly #out = new ByteBuilder();
  readonly #block = {
    keyLengths: new ByteBuilder(),
    keys: new ByteBuilder(),
    valueLengths: new ByteBuilder(),
    values: new ByteBuilder(),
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

  /** Call `flush` after each batch of records, or whenever this returns false. */
  append(key: ByteText, value: ByteText): boolean {
    if (!this.#escape) this.#addHeader(key, value);
    if (this.#format.compression?.type === "block") this.#addToBlock(key, value);
    else this.#addRecord(key, this.#codec?.compress(bytesOf(value)).toString("latin1") ?? value);
    return this.#out.position < Math.min(FLUSH_BYTES, this.#blockBytes);
  }

  /** Passes on what is ready. When it is called makes no difference to the file. */
  async flush(): Promise<void> {
    this.#flushedBytes += this.#out.position;
    if (this.#out.position > 0) await this.#sink.write(this.#out.take());
  }

  async finish(): Promise<void> {
    if (!this.#escape) this.#addHeader("", "");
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
  #addHeader(key: ByteText, value: ByteText): void {
    const header = encodeHeader(this.#format);
    const sync = createHash("sha256")
      .update(header)
      .update(key, "latin1")
      .update(value, "latin1")
      .digest()
      .subarray(0, SYNC_BYTES);
    this.#out.append(header);
    this.#out.append(sync);
    this.#escape = syncEscape(sync);
  }

  #addRecord(key: ByteText, value: ByteText): void {
    const out = this.#out;
    if (this.#flushedBytes + out.position >= this.#lastSyncEnd + SYNC_INTERVAL_BYTES) {
      out.append(this.#escape!);
      this.#lastSyncEnd = this.#flushedBytes + out.position;
    }
    out.addInt32BE(key.length + value.length);
    out.addInt32BE(key.length);
    out.addText(key);
    out.addText(value);
  }

  #addToBlock(key: ByteText, value: ByteText): void {
    const { keyLengths, keys, valueLengths, values } = this.#block;
    keyLengths.addVInt(key.length);
    keys.addText(key);
    valueLengths.addVInt(value.length);
    values.addText(value);
    this.#blockRecords++;
    // Records with no bytes at all fill a block too.
    if (Math.max(keys.position + values.position, this.#blockRecords) >= this.#blockBytes) this.#closeBlock();
  }

  #closeBlock(): void {
    this.#out.append(this.#escape!);
    this.#out.addVInt(this.#blockRecords);
    this.#blockRecords = 0;
    for (const column of Object.values(this.#block)) {
      const compressed = this.#codec!.compress(column.take());
      this.#out.addVInt(compressed.length);
      this.#out.append(compressed);
    }
  }
}
