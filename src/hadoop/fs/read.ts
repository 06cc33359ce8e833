// The commands that print a file's content, or its digest.
import { createReadStream } from "node:fs";
import { addAbortSignal } from "node:stream";
import { setTimeout } from "node:timers/promises";
import { type ByteSource, chunksOf } from "../../base/bytes.ts";
import { KIB, MIB } from "../../base/units.ts";
import { isLocal, localPath } from "../../storage/location.ts";
import { type Command, type Found, type Session, isFolder, misnamed, pathError } from "./session.ts";

export type Content = AsyncIterable<Uint8Array>;

export async function* drained(session: Session, open: () => ByteSource, bytes = MIB): Content {
  await using source = open();
  for await (const chunk of chunksOf(source, Math.max(1, Math.min(bytes, MIB)))) {
    yield chunk;
    await session.pause();
  }
}

function range(session: Session, item: Found, start: number, end: number): Content {
  if (isFolder(item)) throw pathError(item.shown, "EISDIR");
  return drained(session, () => item.storage.open(item.location, start, end, item.info), end - start);
}

/** A pipe is read only when it is named outright, as in `-put <(sort a) b`. */
export function contentOf(session: Session, item: Found): Content {
  if (item.info.kind !== "other") return range(session, item, 0, item.info.bytes);
  if (item.info.nameFault) throw misnamed(item.shown, item.info.nameFault);
  if (item.parent || !isLocal(item.location)) throw pathError(item.shown, "Is not a file that can be read");
  return createReadStream(localPath(item.location), { signal: session.signal });
}

export function standardInput(session: Session): Content {
  return addAbortSignal(session.signal, process.stdin);
}

async function show(session: Session, content: Content): Promise<void> {
  for await (const chunk of content) await session.write(chunk);
}

export const cat: Command = {
  usage: "[-ignoreCrc] <src> ...",
  summary: "Print files as they are",
  flags: "ignoreCrc",
  operands: [1],
  run: (session, operands) => session.each(operands, (item) => show(session, contentOf(session, item))),
};

export const text: Command = {
  ...cat,
  summary: "Print compressed files and SequenceFiles as text",
  async run(session, operands) {
    const { openAsText } = await import("../../formats/file-text.ts");
    await session.each(operands, (item) => {
      if (isFolder(item)) throw pathError(item.shown, "EISDIR");
      return show(
        session,
        drained(session, () => openAsText(item.location), 64 * KIB),
      );
    });
  },
};

/** One algorithm for all stores, so that a copy can be compared with its source wherever each lies. */
export const checksum: Command = {
  usage: "<src> ...",
  summary: "Print the MD5 of each file's content",
  operands: [1],
  async run(session, operands) {
    const { createHash } = await import("node:crypto");
    await session.each(operands, async (item) => {
      const hash = createHash("md5");
      for await (const chunk of contentOf(session, item)) hash.update(chunk);
      await session.print(`${item.shown}\tMD5\t${hash.digest("hex")}`);
    });
  },
};

export const head: Command = {
  usage: "<file>",
  summary: "Print the first kilobyte",
  operands: [1, 1],
  run: (session, operands) =>
    session.each(operands, (item) => show(session, range(session, item, 0, Math.min(item.info.bytes, KIB)))),
};

export const tail: Command = {
  usage: "[-f] [-s <sleep interval>] <file>",
  summary: "Print the last kilobyte",
  flags: "f s=",
  operands: [1, 1],
  run: (session, operands, flags) =>
    session.each(operands, async (item) => {
      let shown = item.info.bytes;
      await show(session, range(session, item, Math.max(0, shown - KIB), shown));
      while (flags.has("f")) {
        await setTimeout(Number(flags.get("s")) || 5000, undefined, { signal: session.signal });
        const info = await item.storage.stat(item.location);
        if (!info) throw pathError(item.shown, "ENOENT");
        if (info.bytes > shown) await show(session, range(session, { ...item, info }, shown, info.bytes));
        shown = info.bytes;
      }
    }),
};
