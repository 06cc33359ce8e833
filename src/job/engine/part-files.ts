import { appendFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { ByteWriter } from "../../base/byte-writer.ts";
import { chunksOf } from "../../base/bytes.ts";
import { COUNTER } from "../../base/counters.ts";
import { jobError } from "../../base/errors.ts";
import { makeFolders } from "../../base/files.ts";
import { KIB, MIB } from "../../base/units.ts";
import { codecOf } from "../../codecs/codec.ts";
import { writeError } from "../../storage/disk-faults.ts";
import { localLocation } from "../../storage/location.ts";
import { storageOf } from "../../storage/stores.ts";
import type { TaskContext } from "../../task/program.ts";

const FILE_BUFFER = 256 * KIB;
/** Bytes that come in such a piece are written without another copy. */
const DIRECT_BYTES = 32 * KIB;
const ALL_BUFFERS = 8 * MIB;

interface PartFile {
  readonly name: string;
  readonly codec?: string;
  readonly path: string;
  readonly isSpooled: boolean;
  text: string;
  /** What came before `text`. */
  bytes: ByteWriter | undefined;
  buffered: number;
  written: number;
}

/**
 * The files that a typed task writes. User code cannot be paused, so they are written synchronously: in
 * place if that is on this disk, and otherwise to a spool that is compressed or sent at the end. None stays open.
 */
export class PartFiles {
  private readonly context: TaskContext;
  private readonly spoolPrefix: string;
  private readonly files: PartFile[] = [];
  private buffered = 0;
  /** User code may catch a failed write, but the file is then cut or holds a piece twice. */
  private fault: unknown;

  constructor(context: TaskContext, spoolPrefix: string) {
    this.context = context;
    this.spoolPrefix = spoolPrefix;
  }

  /** `name` is relative to the output folder. Returns the way to append. */
  open(name: string, codec?: string): (data: string | Uint8Array) => void {
    const folder = codec ? undefined : this.context.localOutputFolder;
    const path = folder ? join(folder, name) : `${this.spoolPrefix}.${this.files.length}`;
    const file: PartFile = {
      name,
      codec,
      path,
      isSpooled: !folder,
      text: "",
      bytes: undefined,
      buffered: 0,
      written: 0,
    };
    this.files.push(file);
    makeFolders(dirname(path));
    return (data) => {
      if (this.fault) throw this.fault;
      try {
        this.append(file, data);
      } catch (error) {
        throw (this.fault = error);
      }
    };
  }

  async finish(): Promise<void> {
    if (this.fault) throw this.fault;
    for (const file of this.files) {
      this.flush(file);
      if (file.isSpooled) await this.send(file);
      else this.context.counters.add(COUNTER.bytesWritten, file.written);
    }
  }

  private append(file: PartFile, data: string | Uint8Array): void {
    if (typeof data === "string") file.text += data;
    else if (data.length >= DIRECT_BYTES) return this.flush(file, data);
    else heldBytes(file).append(data);
    file.buffered += data.length;
    this.buffered += data.length;
    if (file.buffered > FILE_BUFFER) this.flush(file);
    else if (this.buffered > ALL_BUFFERS)
      for (const each of this.files) if (each.buffered > 0) this.flush(each);
  }

  private flush(file: PartFile, more?: Uint8Array): void {
    const bytes = file.bytes ? heldBytes(file).written() : takeText(file);
    try {
      if (bytes.length > 0 || !more) appendFileSync(file.path, bytes);
      if (more) appendFileSync(file.path, more);
    } catch (error) {
      throw writeError(error, file.path);
    }
    this.buffered -= file.buffered;
    file.written += bytes.length + (more?.length ?? 0);
    [file.bytes, file.buffered] = [undefined, 0];
  }

  private async send({ name, codec: extension = "", path, written }: PartFile): Promise<void> {
    const codec = await codecOf(extension)?.load();
    const target = this.context.createFile(name + extension);
    await using sink = codec?.encode(target) ?? target;
    await using spool = storageOf(localLocation(path)).open(localLocation(path), 0, written);
    for await (const chunk of chunksOf(spool, MIB)) {
      await sink.write(chunk);
      await this.context.advance(0);
    }
    await sink.finish();
    rmSync(path);
  }
}

/** All that waits for the file, as bytes. */
function heldBytes(file: PartFile): ByteWriter {
  const bytes = (file.bytes ??= new ByteWriter());
  if (file.text) bytes.append(takeText(file));
  return bytes;
}

function takeText(file: PartFile): Buffer {
  const { text } = file;
  file.text = "";
  if (text.isWellFormed()) return Buffer.from(text);
  throw jobError(
    `Text written to ${file.name} holds half of a character, which UTF-8 cannot store.`,
    "slice() can cut an emoji in two. Cut [...text] instead, or call toWellFormed().",
  );
}
