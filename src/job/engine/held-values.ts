import { rmSync } from "node:fs";
import { ByteWriter } from "../../base/byte-writer.ts";
import { sumOf } from "../../base/lists.ts";
import { MIB } from "../../base/units.ts";
import { LocalFile } from "../../storage/local-file.ts";
import { ByteReader } from "../types/byte-reader.ts";
import type { Type } from "../types/type.ts";
import type { Groups } from "./groups.ts";
import { copier } from "./snapshot.ts";

const DECODED_BYTES = MIB / 4;
const CHUNK_BYTES = 4 * MIB;

/**
 * One side of a join's group, to be read once for each record of the other. Each reader may change the values
 * that it gets. What outgrows memory spills.
 */
export class HeldValues implements Disposable {
  count = 0;
  /** The first values, decoded once. For nearly every group that is all of them. */
  private decoded: unknown[] = [];
  private decodedBytes = 0;
  /** The rest, each a length and its bytes: whole chunks in the file, and the last here. */
  private readonly tail = new ByteWriter();
  private chunks: number[] = [];
  private file: LocalFile | undefined;
  private readonly type: Type<unknown>;
  private readonly path: string;
  private readonly copy: ((value: unknown) => unknown) | undefined;

  constructor(type: Type<unknown>, path: string, isReadOnce: boolean) {
    this.type = type;
    this.path = path;
    this.copy = isReadOnce ? undefined : copier(type);
  }

  clear(): void {
    if (this.count > this.decoded.length) [this.tail.position, this.chunks] = [0, []];
    this.decoded = [];
    this.count = 0;
    this.decodedBytes = 0;
  }

  /** Takes the value of the current record. */
  add(groups: Groups): void {
    const { keyEnd, recordEnd } = groups;
    this.count++;
    if (this.decodedBytes < DECODED_BYTES) {
      this.decodedBytes += recordEnd - keyEnd + 1;
      this.decoded.push(groups.read(this.type, keyEnd));
      return;
    }
    const { tail } = this;
    tail.reserve(4);
    tail.view.setUint32(tail.position, recordEnd - keyEnd);
    tail.position += 4;
    tail.append(groups.reader.bytes.subarray(keyEnd, recordEnd));
    if (tail.position < CHUNK_BYTES) return;
    this.file ??= new LocalFile(this.path, "w+");
    this.file.write(
      tail.written(),
      sumOf(this.chunks, (bytes) => bytes),
    );
    this.chunks.push(tail.position);
    tail.position = 0;
  }

  first(): unknown {
    return this.handOut(this.decoded[0]);
  }

  *values(): Generator<unknown> {
    for (const value of this.decoded) yield this.handOut(value);
    let position = 0;
    for (const bytes of this.chunks) {
      const chunk = Buffer.allocUnsafeSlow(bytes);
      this.file!.read(chunk, position);
      position += bytes;
      yield* this.decode(chunk);
    }
    yield* this.decode(this.tail.written());
  }

  [Symbol.dispose](): void {
    this.file?.[Symbol.dispose]();
    if (this.file) rmSync(this.path, { force: true });
  }

  private handOut(value: unknown): unknown {
    return this.copy ? this.copy(value) : value;
  }

  private *decode(chunk: Buffer): Generator<unknown> {
    const reader = new ByteReader(chunk);
    for (let at = 0; at < chunk.length; at = reader.end) {
      reader.position = at + 4;
      reader.end = reader.position + chunk.readUInt32BE(at);
      yield this.type.read(reader);
    }
  }
}
