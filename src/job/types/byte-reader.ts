/** Decoding a stretch at once and slicing it is several times faster than decoding each short string. */
const TEXT_STRETCH = 8192;

/** Encoded values, and a position in them. */
export class ByteReader {
  bytes!: Buffer;
  view!: DataView;
  position = 0;
  /** No value that starts at `position` goes past this. */
  end = 0;
  /** Reads jump about, so decoding ahead would be wasted. */
  isRandomAccess = false;
  private text = "";
  private textStart = 0;

  constructor(bytes: Buffer = Buffer.alloc(0)) {
    this.load(bytes);
  }

  load(bytes: Buffer): void {
    if (bytes !== this.bytes) this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.bytes = bytes;
    this.position = 0;
    this.end = bytes.length;
    this.text = "";
  }

  ascii(start: number, end: number): string {
    if (this.isRandomAccess) return this.bytes.toString("latin1", start, end);
    if (start < this.textStart || end > this.textStart + this.text.length) {
      this.textStart = start;
      this.text = this.bytes.toString("latin1", start, Math.max(end, start + TEXT_STRETCH));
    }
    return this.text.slice(start - this.textStart, end - this.textStart);
  }
}
