import {
  closeSync,
  createReadStream,
  linkSync,
  mkdirSync,
  openSync,
  realpathSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, normalize } from "node:path";
import { pipeline } from "node:stream/promises";
import { crc32 } from "node:zlib";
import type { ReadEntry } from "tar";
import { HowdahError, submissionError } from "../base/errors.ts";
import { makeFolders } from "../base/files.ts";
import { formatBytes } from "../base/units.ts";
import { isDiskFull, writeError } from "../storage/disk-faults.ts";
import { zipEntries } from "./zip.ts";

/** What an entry costs on a disk even when it is empty. */
const ENTRY_BYTES = 4096;

interface SizeLimit {
  readonly bytes: number;
  /** The property that sets it. */
  readonly setting: string;
}

/** Unpacks a zip or a tar into a new folder, and writes nothing outside it. `name` is for messages. */
export async function unpack(file: string, name: string, folder: string, limit: SizeLimit): Promise<void> {
  const tree = new Tree(name, folder, limit);
  try {
    await (/\.(zip|jar)$/i.test(name) ? unzip(file, tree) : untar(file, tree));
    tree.makeLinks();
  } catch (error) {
    if (error instanceof HowdahError) throw error;
    if (isDiskFull(error)) throw writeError(error, folder);
    throw submissionError(
      `The archive ${name} cannot be unpacked: ${(error as Error).message}`,
      "Pack it again.",
    );
  }
}

/** Symbolic links may point anywhere, as a virtual environment's do. They are made last, so that nothing is written through one. */
class Tree {
  readonly #name: string;
  readonly #root: string;
  readonly #limit: SizeLimit;
  readonly #links: [path: string, target: string][] = [];
  #bytes = 0;

  constructor(name: string, folder: string, limit: SizeLimit) {
    mkdirSync(folder);
    this.#name = name;
    this.#root = realpathSync(folder);
    this.#limit = limit;
  }

  reserve(bytes: number): void {
    this.#bytes += Math.max(bytes, ENTRY_BYTES);
    if (this.#bytes <= this.#limit.bytes) return;
    throw submissionError(
      `The archive ${this.#name} unpacks to more than ${formatBytes(this.#limit.bytes)}.`,
      `If that is right, raise the limit: -D ${this.#limit.setting}=BYTES`,
    );
  }

  addFolder(name: string): void {
    this.#makeFolders(this.#path(name), 1);
  }

  /** Returns its descriptor. As on YARN, every file can be run. */
  addFile(name: string): number {
    return openSync(this.#vacated(name), "wx", 0o700);
  }

  setTime(name: string, time: Date): void {
    utimesSync(this.#path(name), time, time);
  }

  addHardLink(name: string, target: string): void {
    linkSync(this.#path(target), this.#vacated(name));
  }

  addLink(name: string, target: string): void {
    this.#links.push([this.#vacated(name), target]);
  }

  /** Every link's folder exists by now, so a link that would stand in for one fails here. */
  makeLinks(): void {
    for (const [path, target] of new Map(this.#links)) symlinkSync(target, path);
  }

  /** Folders that a name only implies take room too. `reserved` of them had an entry. */
  #makeFolders(path: string, reserved: number): void {
    const first = makeFolders(path);
    const made = first === undefined ? 0 : path.slice(first.length).split("/").length;
    if (made > reserved) this.reserve((made - reserved) * ENTRY_BYTES);
  }

  #vacated(name: string): string {
    const path = this.#path(name);
    if (path === this.#root) throw new Error(`"${name}" is not a name for a file`);
    this.#makeFolders(dirname(path), 0);
    rmSync(path, { force: true });
    return path;
  }

  #path(name: string): string {
    if (/^(\/|\.\.(\/|$))/.test(normalize(name))) {
      throw submissionError(
        `The archive ${this.#name} holds ${name}, which lies outside its folder.`,
        "Pack it again, with relative names.",
      );
    }
    return join(this.#root, name, ".").replace(/\/$/, "");
  }
}

async function unzip(file: string, tree: Tree): Promise<void> {
  // The reader holds each entry to its stated size, so the limit can be checked before any work.
  for await (const { entry } of zipEntries(file)) tree.reserve(entry.uncompressedSize);
  for await (const { entry, open } of zipEntries(file)) {
    if (entry.fileName.endsWith("/")) {
      tree.addFolder(entry.fileName);
      continue;
    }
    const descriptor = tree.addFile(entry.fileName);
    using _file = { [Symbol.dispose]: () => closeSync(descriptor) };
    let checksum = 0;
    await pipeline(await open(), async (chunks: AsyncIterable<Buffer>) => {
      for await (const chunk of chunks) {
        checksum = crc32(chunk, checksum);
        writeFileSync(descriptor, chunk);
      }
    });
    if (checksum !== entry.crc32) throw new Error(`${entry.fileName} is corrupt`);
  }
}

async function untar(file: string, tree: Tree): Promise<void> {
  const { Parser } = await import("tar");
  const input = createReadStream(file);
  await new Promise<void>((resolve, reject) => {
    let hasFailed = false;
    const guarded =
      <T>(work: (value: T) => void) =>
      (value: T) => {
        try {
          if (!hasFailed) work(value);
        } catch (error) {
          hasFailed = true;
          reject(error as Error);
        }
      };
    const parser = new Parser({
      strict: true,
      // The limit on size does this job, and well-compressed data is no fault.
      maxDecompressionRatio: Infinity,
      onReadEntry: guarded((entry: ReadEntry) => {
        const { type, path, linkpath = "", mtime } = entry;
        tree.reserve(entry.size);
        if (type === "Directory") tree.addFolder(path);
        else if (type === "SymbolicLink") tree.addLink(path, linkpath);
        else if (type === "Link") tree.addHardLink(path, linkpath);
        else if (type.endsWith("File")) {
          const descriptor = tree.addFile(path);
          entry.on(
            "end",
            guarded<void>(() => {
              closeSync(descriptor);
              // Python trusts a compiled file only while its source keeps its date.
              if (mtime) tree.setTime(path, mtime);
            }),
          );
          entry.on(
            "data",
            guarded((chunk: Buffer) => writeFileSync(descriptor, chunk)),
          );
        }
        entry.resume();
      }),
    });
    parser.on("error", reject).on("end", resolve);
    parser.on("ignoredEntry", ({ path, type }: { path: string; type: string }) =>
      reject(new Error(`${path} is a ${type}`)),
    );
    input.on("error", reject).pipe(parser);
  }).finally(() => input.destroy());
}
