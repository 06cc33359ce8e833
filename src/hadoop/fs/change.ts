// The commands that make, delete and relabel files.
import { errorCode } from "../../base/errors.ts";
import { standardFolders } from "../../storage/disk-paths.ts";
import { isEmbedded, parentOf, pathOf } from "../../storage/location.ts";
import type { Attributes, FileInfo } from "../../storage/storage.ts";
import { modeOf } from "./columns.ts";
import { checkParent } from "./destination.ts";
import {
  BadUsage,
  type Command,
  type Found,
  type Item,
  type Session,
  isFolder,
  isFound,
  pathError,
} from "./session.ts";

/** Works on each operand, whether or not it exists. */
async function eachName(
  session: Session,
  operands: readonly string[],
  work: (item: Item) => Promise<void>,
): Promise<void> {
  for (const operand of operands) {
    await session.attempt(operand, async () => {
      const items = await session.expand(operand);
      if (items.length === 0) throw pathError(operand, "ENOENT");
      for (const item of items) await session.attempt(item.shown, () => work(item));
    });
  }
}

export const mkdir: Command = {
  usage: "[-p] <path> ...",
  summary: "Make folders",
  flags: "p",
  operands: [1],
  run: (session, operands, flags) =>
    eachName(session, operands, async (item) => {
      const { location, storage, shown } = item;
      // Some scripts count on these folders, and others begin by making them.
      const mayExist =
        flags.has("p") || (isEmbedded(location) && standardFolders().includes(pathOf(location)));
      if (item.info && !(isFolder(item) && mayExist))
        throw pathError(shown, isFolder(item) ? "EEXIST" : "ENOTDIR");
      if (mayExist) return storage.makeFolder(location);
      if (!(await storage.stat(parentOf(location)))) throw pathError(shown, "ENOENT");
      await storage.makeFolder(location, { exclusive: true });
    }),
};

export const rm: Command = {
  usage: "[-f] [-r|-R] [-skipTrash] [-safely] <src> ...",
  summary: "Delete. There is no trash",
  flags: "f r R skipTrash safely",
  operands: [1],
  async run(session, operands, flags) {
    const recursive = flags.has("r") || flags.has("R");
    const items: Found[] = [];
    // Every operand is understood before anything is deleted.
    for (const operand of operands) {
      await session.attempt(operand, async () => {
        const found = (await session.expand(operand)).filter(isFound);
        if (found.length === 0 && !flags.has("f")) throw pathError(operand, "ENOENT");
        for (const item of found) items.push(item);
      });
    }
    for (const item of items) {
      await session.attempt(item.shown, async () => {
        if (isFolder(item) && !recursive) throw pathError(item.shown, "EISDIR");
        try {
          await item.storage.remove(item.location, recursive);
          await session.print(`Deleted ${item.shown}`);
        } catch (error) {
          if (errorCode(error) !== "ENOENT" || !flags.has("f")) throw error;
        }
      });
    }
  },
};

export const rmdir: Command = {
  usage: "[--ignore-fail-on-non-empty] <dir> ...",
  summary: "Delete empty folders",
  flags: "-ignore-fail-on-non-empty",
  operands: [1],
  run: (session, operands, flags) =>
    session.each(operands, async (item) => {
      if (!isFolder(item)) throw pathError(item.shown, "ENOTDIR");
      if ((await item.storage.list(item.location)).length === 0)
        await item.storage.remove(item.location, false);
      else if (flags.size === 0) throw pathError(item.shown, "ENOTEMPTY");
    }),
};

export const expunge: Command = {
  usage: "[-immediate]",
  summary: "Do nothing, since there is no trash to empty",
  flags: "immediate fs=",
  operands: [0, 0],
  run: async () => undefined,
};

async function createEmpty(item: Item): Promise<void> {
  await checkParent(item);
  await using sink = await item.storage.createWhole(item.location, { overwrite: false });
  await sink.finish();
}

export const touchz: Command = {
  usage: "<path> ...",
  summary: "Make empty files",
  operands: [1],
  run: (session, operands) =>
    eachName(session, operands, async (item) => {
      if (!item.info) return createEmpty(item);
      if (isFolder(item)) throw pathError(item.shown, "EISDIR");
      if (item.info.bytes > 0) throw pathError(item.shown, "Not a zero-length file");
      await item.storage.setAttributes?.(item.location, { modifiedMs: Date.now() });
    }),
};

export const touch: Command = {
  usage: "[-a] [-m] [-t yyyyMMdd:HHmmss] [-c] <path> ...",
  summary: "Set a file's times, making it if need be",
  flags: "a m c t=",
  operands: [1],
  async run(session, operands, flags) {
    const stamp = flags.get("t");
    const iso = stamp?.replace(/^(\d{4})(\d\d)(\d\d):(\d\d)(\d\d)(\d\d)$/, "$1-$2-$3T$4:$5:$6");
    const ms = iso === undefined ? Date.now() : iso === stamp ? NaN : Date.parse(iso);
    if (Number.isNaN(ms)) throw new BadUsage(`The time ${stamp} is not in the form yyyyMMdd:HHmmss`);
    const both = flags.has("a") === flags.has("m");
    await eachName(session, operands, async (item) => {
      if (!item.info && flags.has("c")) return;
      if (!item.info) await createEmpty(item);
      await item.storage.setAttributes?.(item.location, {
        accessedMs: both || flags.has("a") ? ms : undefined,
        modifiedMs: both || flags.has("m") ? ms : undefined,
      });
    });
  },
};

/** Content comes before its folder, whose new mode may shut the user out. Links below are left alone. */
function relabel(
  session: Session,
  operands: readonly string[],
  recursive: boolean,
  change: (info: FileInfo) => Attributes,
): Promise<void> {
  async function apply(item: Found): Promise<void> {
    const attributes = change(item.info);
    const set = async (): Promise<void> => item.storage.setAttributes?.(item.location, attributes);
    const staysOpen = ((attributes.mode ?? 0o500) & 0o500) === 0o500;
    if (staysOpen) await set();
    for (const child of recursive && isFolder(item) ? await session.children(item) : [])
      if (!child.info.isLink) await session.attempt(child.shown, () => apply(child));
    if (!staysOpen) await set();
  }
  return session.each(operands, apply);
}

const BITS: Readonly<Record<string, number>> = {
  u: 0o700,
  g: 0o070,
  o: 0o1007,
  a: 0o1777,
  r: 0o444,
  w: 0o222,
  x: 0o111,
  t: 0o1000,
};
const bitsOf = (letters: string): number =>
  letters.split("").reduce((bits, letter) => bits | (BITS[letter] ?? 0), 0);

function parseMode(text: string): (info: FileInfo) => number {
  if (/^\+?[01]?[0-7]{3}$/.test(text)) return () => parseInt(text, 8);
  const clauses = text.split(",").map((clause) => {
    const [, who, operator, what] = /^\s*([ugoa]*)([+=-])([rwxXt]+)\s*$/.exec(clause) ?? [];
    if (!what) throw new BadUsage(`chmod : mode '${text}' does not match the expected pattern.`);
    return { scope: bitsOf(who || "a"), operator, what };
  });
  return (info) => {
    const canRun = info.kind === "folder" || (modeOf(info) & 0o111) !== 0;
    return clauses.reduce((mode, { scope, operator, what }) => {
      const bits = scope & bitsOf(canRun ? what.replaceAll("X", "x") : what);
      return operator === "+" ? mode | bits : operator === "-" ? mode & ~bits : (mode & ~scope) | bits;
    }, modeOf(info));
  };
}

export const chmod: Command = {
  usage: "[-R] <MODE[,MODE]... | OCTALMODE> PATH...",
  summary: "Change permissions",
  operands: [2],
  async run(session, operands) {
    // A mode such as -w looks like a flag.
    const [text, ...paths] = operands.filter((word) => word !== "-R");
    if (paths.length === 0) throw new BadUsage("Not enough arguments: expected 2 but got 1");
    const newMode = parseMode(text!);
    await relabel(session, paths, operands.includes("-R"), (info) => ({ mode: newMode(info) }));
  },
};

function ownership(usage: string, summary: string, prefix: string): Command {
  return {
    usage,
    summary,
    flags: "R",
    operands: [2],
    async run(session, [text, ...paths], flags) {
      const [, owner, group] = /^([-+\w./@]+)?(?::([-+\w./@]+)?)?$/.exec(prefix + text!.trim()) ?? [];
      if (!owner && !group)
        throw new BadUsage(`'${text}' does not match expected pattern for [owner][:group].`);
      await relabel(session, paths, flags.has("R"), () => ({ owner, group }));
    },
  };
}

export const chown = ownership("[-R] [OWNER][:[GROUP]] PATH...", "Change the owner", "");
export const chgrp = ownership("[-R] GROUP PATH...", "Change the group", ":");

export const setrep: Command = {
  usage: "[-R] [-w] <rep> <path> ...",
  summary: "Set the replication of files",
  flags: "R w",
  operands: [2],
  async run(session, [text, ...paths], flags) {
    const replication = /^\+?\d{1,4}$/.test(text!) ? Number(text) : 0;
    if (replication < 1) throw new BadUsage("Illegal replication, a positive integer expected");
    const changed: string[] = [];
    await session.each(paths, (top) =>
      session.walk(top, async (item) => {
        if (isFolder(item)) return;
        await item.storage.setAttributes?.(item.location, { replication });
        await session.print(`Replication ${replication} set: ${item.shown}`);
        changed.push(item.shown);
      }),
    );
    if (flags.has("w")) for (const shown of changed) await session.print(`Waiting for ${shown} ... done`);
  },
};
