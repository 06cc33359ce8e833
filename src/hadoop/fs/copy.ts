// The commands that copy and move. A file appears whole or not at all, and a folder's _SUCCESS only after all the rest.
import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import type { ByteSink } from "../../base/bytes.ts";
import { errorCode } from "../../base/errors.ts";
import { editionOf } from "../../storage/changes.ts";
import { identity } from "../../storage/disk-paths.ts";
import { unfinishedName } from "../../storage/disk-store.ts";
import { hasWildcard } from "../../storage/glob.ts";
import {
  childOf,
  isHidden,
  isLocal,
  localPath,
  nameOf,
  parentOf,
  storeName,
} from "../../storage/location.ts";
import type { WriteOptions } from "../../storage/storage.ts";
import { checkParent, eachTarget, takeDestination, withMarkerLast } from "./destination.ts";
import { type Content, contentOf, drained, standardInput } from "./read.ts";
import {
  BadUsage,
  type Command,
  type Found,
  type Item,
  type Session,
  Stop,
  about,
  isChecksumFile,
  isFolder,
  isFound,
  itemBelow,
  pathError,
} from "./session.ts";

interface CopyOptions extends WriteOptions {
  readonly preserve?: boolean;
  /** Told of each source that was copied, a folder after its content. */
  readonly onCopied?: (source: Found) => void;
}

function optionsOf(flags: ReadonlyMap<string, string>): CopyOptions {
  return { overwrite: flags.has("f"), preserve: flags.has("p") };
}

async function pour(content: Content, target: Item, open: () => Promise<ByteSink>): Promise<void> {
  const blame = (error: unknown): never => {
    throw about(target.shown, error);
  };
  await using sink = await open().catch(blame);
  for await (const chunk of content) await sink.write(chunk);
  await sink.finish().catch(blame);
}

async function writeFile(content: Content, target: Item, options: WriteOptions): Promise<void> {
  // A device or a pipe, such as /dev/stdout, is written to and never replaced.
  const isDevice =
    isLocal(target.location) && /^\/dev\/(std(out|err)|fd\/\d+|null)$/.test(localPath(target.location));
  if (isDevice) return pipeline(content, createWriteStream(localPath(target.location), { flags: "a" }));
  if (target.info && (isFolder(target) || !options.overwrite)) throw pathError(target.shown, "EEXIST");
  await pour(content, target, () => target.storage.createWhole(target.location, options));
}

async function copy(session: Session, source: Found, target: Item, options: CopyOptions): Promise<void> {
  if (!isFolder(source)) await writeFile(contentOf(session, source), target, options);
  else if (target.info && !isFolder(target))
    throw pathError(target.shown, source.parent || options.overwrite ? "ENOTDIR" : "EEXIST");
  else if (target.info || source.parent || !target.storage.rename)
    await copyInto(session, source, target, options);
  else await copyAsNewFolder(session, source, target, options);
  if (options.preserve) {
    const { mode, modifiedMs, accessedMs } = source.info;
    await target.storage.setAttributes?.(target.location, { mode, modifiedMs, accessedMs });
  }
  options.onCopied?.(source);
}

async function copyInto(session: Session, source: Found, folder: Item, options: CopyOptions): Promise<void> {
  const children = await session.children(source);
  await folder.storage.makeFolder(folder.location);
  await withMarkerLast(session, children, folder, options, async (child) =>
    copy(session, child, await itemBelow(folder, nameOf(child.location)), options),
  );
}

async function copyAsNewFolder(
  session: Session,
  source: Found,
  target: Item,
  options: CopyOptions,
): Promise<void> {
  const { storage } = target;
  const location = childOf(parentOf(target.location), unfinishedName());
  try {
    await copyInto(session, source, { ...target, location }, options);
    await storage.rename!(location, target.location).catch((error: unknown) => {
      throw errorCode(error) === "ENOTEMPTY" ? pathError(target.shown, "EEXIST") : about(target.shown, error);
    });
  } finally {
    if (await storage.stat(location)) await storage.remove(location, true);
  }
}

/** Deletes only what was copied, and only once all of it is safely stored. */
async function copyThenRemove(
  session: Session,
  source: Found,
  target: Item,
  options: CopyOptions,
): Promise<void> {
  // Unlike a copy, a move never merges folders.
  if (isFolder(target)) throw pathError(target.shown, "EEXIST");
  const [copied, errorsBefore] = [[] as Found[], session.errors];
  await copy(session, source, target, { ...options, durable: true, onCopied: (item) => copied.push(item) });
  if (session.errors > errorsBefore) return;
  const isBehindLink = ({ parent }: Item): boolean =>
    parent !== undefined && (parent.info!.isLink === true || isBehindLink(parent));
  const moved = copied.filter((item) => !isBehindLink(item));
  for (const { storage, location, info, shown } of moved) {
    const now = info.kind === "file" ? await storage.stat(location) : undefined;
    if (now && editionOf(now) !== editionOf(info))
      throw pathError(
        shown,
        "Changed while it was being copied, so nothing was deleted. Remove the copy, and move it again",
      );
  }
  for (const { storage, location, info } of moved) {
    const left = info.kind === "folder" && !info.isLink ? await storage.list(location) : [];
    for (const file of left) if (isChecksumFile(file.location)) await storage.remove(file.location, false);
    await storage.remove(location, false);
  }
}

/** Hadoop takes these names literally. A pattern that the user's shell left alone is still understood. */
async function localSources(session: Session, operands: readonly string[]): Promise<Found[]> {
  const sources: Found[] = [];
  for (const operand of operands) {
    await session.attempt(operand, async () => {
      const item = await session.item(operand, "local");
      const items = !item.info && hasWildcard(operand) ? await session.expand(item.location) : [item];
      if (!items.some(isFound)) throw session.notFound(operand);
      for (const found of items.filter(isFound)) sources.push(found);
    });
  }
  return sources;
}

function upload(summary: string, transfer: typeof copy): Command {
  return {
    usage: "[-f] [-p] [-l] [-d] <localsrc> ... <dst>",
    summary,
    flags: "f p l d t= q=",
    operands: [1],
    async run(session, operands, flags) {
      const destination = await takeDestination(session, operands);
      if (operands.length === 1 && operands[0] === "-") {
        if (!destination.info && destination.shown.endsWith("/"))
          throw pathError(destination.shown, "ENOENT");
        const target = isFolder(destination) ? await itemBelow(destination, "-") : destination;
        if (!target.info) await target.storage.makeFolder(parentOf(target.location));
        return writeFile(standardInput(session), target, optionsOf(flags));
      }
      await eachTarget(
        session,
        await localSources(session, operands),
        destination,
        (source, target) => transfer(session, source, target, optionsOf(flags)),
        transfer === copy ? optionsOf(flags) : undefined,
      );
    },
  };
}

export const put = upload("Copy from the disk, or from stdin with -", copy);
export const moveFromLocal = upload("Copy from the disk, then delete the source", copyThenRemove);

function copier(side?: "local"): Command["run"] {
  return async (session, operands, flags) => {
    const destination = await takeDestination(session, operands, side);
    await eachTarget(
      session,
      await session.existing(operands),
      destination,
      (source, target) => copy(session, source, target, optionsOf(flags)),
      optionsOf(flags),
    );
  };
}

export const get: Command = {
  usage: "[-f] [-p] [-crc] [-ignoreCrc] <src> ... <localdst>",
  summary: "Copy to the disk",
  flags: "f p crc ignoreCrc t= q=",
  operands: [1],
  run: copier("local"),
};

export const cp: Command = {
  usage: "[-f] [-p | -p[topax]] [-d] <src> ... <dst>",
  summary: "Copy",
  flags: "f p d t= q=",
  operands: [2],
  run: copier(),
};

export const mv: Command = {
  usage: "<src> ... <dst>",
  summary: "Move within one store",
  operands: [2],
  async run(session, operands) {
    const destination = await takeDestination(session, operands);
    await eachTarget(session, await session.existing(operands), destination, async (source, target) => {
      if (storeName(source.location) !== storeName(target.location))
        throw pathError(source.shown, "Does not match target filesystem");
      if (target.info) throw pathError(target.shown, "EEXIST");
      try {
        if (source.storage.rename) return await source.storage.rename(source.location, target.location);
      } catch (error) {
        if (errorCode(error) === "EEXIST" || errorCode(error) === "ENOTEMPTY")
          throw pathError(target.shown, "EEXIST");
        if (errorCode(error) !== "EXDEV") throw error;
      }
      await copyThenRemove(session, source, target, { overwrite: false, preserve: true });
    });
  },
};

export const appendToFile: Command = {
  usage: "[-n] <localsrc> ... <dst>",
  summary: "Add local files, or stdin with -, to the end of a file",
  flags: "n",
  operands: [0],
  async run(session, operands) {
    // Unlike the other commands, Hadoop's does not count this as bad usage.
    if (operands.length < 2) throw new Stop("missing destination argument");
    const target = await takeDestination(session, operands);
    const { storage, location, shown } = target;
    if (isFolder(target) || !storage.append) throw pathError(shown, storage.append ? "EISDIR" : "ENOTSUP");
    const readsStdin = operands.length === 1 && operands[0] === "-";
    const contents = readsStdin
      ? [standardInput(session)]
      : (await localSources(session, operands)).map((source) => contentOf(session, source));
    if (session.errors > 0) return;
    await storage.makeFolder(parentOf(location));
    for (const content of contents) await pour(content, target, () => storage.append!(location));
  },
};

/** A folder stands for its own files. Hadoop would leave out, without a word, the data in deeper ones. */
async function filesToMerge(session: Session, operands: readonly string[]): Promise<Found[]> {
  const files: Found[] = [];
  await session.each(operands, async (operand) => {
    for (const item of isFolder(operand) ? await session.children(operand) : [operand]) {
      if (!isFolder(item)) files.push(item);
      else if (!isHidden(nameOf(item.location)) && (await session.children(item)).length > 0)
        throw pathError(
          item.shown,
          `Is a directory, whose files would be left out. Name them: '${operand.shown}/*'`,
        );
    }
  });
  return files;
}

async function writeMerged(target: Item, content: Content, overwrite: boolean): Promise<void> {
  // An empty file, as mktemp leaves it, holds nothing to lose.
  const isEmpty = target.info?.kind === "file" && target.info.bytes === 0;
  if (target.info?.kind === "file" && !isEmpty && !overwrite)
    throw pathError(target.shown, "File exists. Add -f to replace it");
  if (!target.info) await target.storage.makeFolder(parentOf(target.location));
  await writeFile(content, target, { overwrite: overwrite || isEmpty });
}

export const getmerge: Command = {
  usage: "[-f] [-nl] [-skip-empty-file] <src> ... <localdst>",
  summary: "Join files into one on the disk",
  flags: "f nl skip-empty-file",
  operands: [2],
  async run(session, operands, flags) {
    const target = await takeDestination(session, operands, "local");
    if (isFolder(target)) throw pathError(target.shown, "EISDIR");
    const found = await filesToMerge(session, operands);
    if (session.errors > 0) return;
    const own = identity(target.location);
    const files = found.filter((file) => !file.parent || identity(file.location) !== own);
    async function* merged(): Content {
      for (const file of files) {
        yield* contentOf(session, file);
        if (flags.has("nl") && (file.info.bytes > 0 || !flags.has("skip-empty-file")))
          yield Buffer.from("\n");
      }
    }
    await writeMerged(target, merged(), flags.has("f"));
  },
};

export const copySeqFileToLocal: Command = {
  usage: "[-f] [-ignoreLen] <src> ... <localdst>",
  summary: "Copy the keys and values of SequenceFiles to one file on the disk",
  flags: "f ignoreLen",
  operands: [2],
  async run(session, operands, flags) {
    const { sequencePayload } = await import("../../formats/file-text.ts");
    const byteOrder = session.conf.get("stream.bistreaming.byte.order")?.trim().toLowerCase() ?? "little";
    if (byteOrder !== "big" && byteOrder !== "little")
      throw new BadUsage(`stream.bistreaming.byte.order is "${byteOrder}", but must be big or little`);
    const options = { withLengths: !flags.has("ignoreLen"), byteOrder } as const;
    const destination = await takeDestination(session, operands, "local");
    const files = (await filesToMerge(session, operands)).filter(
      ({ location }) => !isHidden(nameOf(location)),
    );
    if (session.errors > 0) return;
    async function* payload(sources: readonly Found[]): Content {
      for (const { location } of sources) yield* drained(session, () => sequencePayload(location, options));
    }
    if (isFolder(destination)) {
      return eachTarget(session, files, destination, (file, target) =>
        writeMerged(target, payload([file]), flags.has("f")),
      );
    }
    await checkParent(destination);
    await writeMerged(destination, payload(files), flags.has("f"));
  },
};
