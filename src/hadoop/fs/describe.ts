// The commands that tell of files without reading them.
import { constants } from "node:fs";
import { isPermitted } from "../../base/files.ts";
import { MIB } from "../../base/units.ts";
import { diskPath } from "../../storage/disk-paths.ts";
import { nameMatcher } from "../../storage/glob.ts";
import { isEmbedded, isLocal, nameOf, rootOf } from "../../storage/location.ts";
import type { FileInfo } from "../../storage/storage.ts";
import {
  groupOf,
  modeOf,
  ownerOf,
  permissionText,
  replicationOf,
  sizeText,
  tableLines,
  timeText,
} from "./columns.ts";
import {
  BadUsage,
  type Command,
  type Found,
  type Session,
  Stop,
  isFolder,
  isFound,
  pathError,
} from "./session.ts";

const orHere = (operands: string[]): string[] => (operands.length > 0 ? operands : ["."]);

export const ls: Command = {
  usage: "[-C] [-d] [-h] [-q] [-R] [-t] [-S] [-r] [-u] [<path> ...]",
  summary: "List files",
  flags: "C d h q R t S r u",
  operands: [0],
  async run(session, operands, flags) {
    const timeOf = (info: FileInfo): number => (flags.has("u") ? info.accessedMs : info.modifiedMs) ?? 0;
    const rank = ({ info }: Found): number =>
      flags.has("t") ? timeOf(info) : flags.has("S") ? info.bytes : 0;
    // As in Hadoop, a column never narrows again.
    const widths = { replication: 3, owner: 0, group: 0, size: 10 };

    function line({ shown, info }: Found): string {
      const name = flags.has("q") ? shown.replace(/[\p{Cc}\p{Cf}\p{Co}\p{Cn}]/gu, "?") : shown;
      if (flags.has("C")) return name;
      const isFile = info.kind !== "folder";
      return [
        (isFile ? "-" : "d") + permissionText(info),
        (isFile ? String(replicationOf(info)) : "-").padStart(widths.replication),
        ownerOf(info).padEnd(widths.owner),
        groupOf(info).padEnd(widths.group),
        sizeText(info.bytes, flags.has("h")).padStart(widths.size),
        timeText(timeOf(info), "local").slice(0, -3),
        name,
      ]
        .filter(Boolean)
        .join(" ");
    }

    async function show(items: readonly Found[]): Promise<void> {
      for (const { info } of items) {
        widths.owner = Math.max(widths.owner, ownerOf(info).length);
        widths.group = Math.max(widths.group, groupOf(info).length);
        widths.size = Math.max(widths.size, String(info.bytes).length);
      }
      for (const item of items) {
        await session.print(line(item));
        if (flags.has("R") && !flags.has("d") && isFolder(item))
          await session.attempt(item.shown, () => open(item));
      }
    }

    async function open(folder: Found): Promise<void> {
      const sign = flags.has("r") ? -1 : 1;
      const byName = await session.children(folder);
      const isRanked = flags.has("t") || flags.has("S");
      const items = isRanked
        ? byName.toSorted((a, b) => sign * (rank(b) - rank(a)))
        : sign < 0
          ? byName.toReversed()
          : byName;
      if (items.length > 0 && !flags.has("R") && !flags.has("C"))
        await session.print(`Found ${items.length} items`);
      await show(items);
    }

    await session.each(orHere(operands), (item) =>
      isFolder(item) && !flags.has("d") ? open(item) : show([item]),
    );
  },
};

async function totals(
  session: Session,
  top: Found,
): Promise<Record<"folders" | "files" | "bytes" | "stored", number>> {
  const sum = { folders: 0, files: 0, bytes: 0, stored: 0 };
  await session.walk(top, async ({ info }) => {
    sum[info.kind === "folder" ? "folders" : "files"]++;
    if (info.kind === "folder") return;
    sum.bytes += info.bytes;
    sum.stored += info.bytes * replicationOf(info);
  });
  return sum;
}

export const du: Command = {
  usage: "[-s] [-h] [-v] [-x] <path> ...",
  summary: "Show sizes",
  flags: "s h v x",
  operands: [0],
  async run(session, operands, flags) {
    const rows: string[][] = [];
    await session.each(orHere(operands), async (operand) => {
      for (const item of isFolder(operand) && !flags.has("s") ? await session.children(operand) : [operand]) {
        const { bytes, stored } = await totals(session, item);
        rows.push([sizeText(bytes, flags.has("h")), sizeText(stored, flags.has("h")), item.shown]);
      }
    });
    if (flags.has("v") && rows.length > 0)
      rows.unshift(["SIZE", "DISK_SPACE_CONSUMED_WITH_ALL_REPLICAS", "FULL_PATH_NAME"]);
    for (const line of tableLines(rows)) await session.print(line);
  },
};

export const df: Command = {
  usage: "[-h] [<path> ...]",
  summary: "Show a store's free space",
  flags: "h",
  operands: [0],
  async run(session, operands, flags) {
    const rows = [["Filesystem", "Size", "Used", "Available", "Use%"]];
    await session.each(operands.length > 0 ? operands : ["/"], async ({ storage, location, shown }) => {
      if (!storage.space) throw pathError(shown, "ENOTSUP");
      const { totalBytes, freeBytes } = await storage.space(location);
      const sizes = [totalBytes, totalBytes - freeBytes, freeBytes].map((bytes) =>
        sizeText(bytes, flags.has("h")),
      );
      const name = isLocal(location) ? "file:///" : rootOf(location).replace(/\/$/, "//");
      rows.push([name, ...sizes, `${Math.round(100 * (1 - freeBytes / totalBytes))}%`]);
    });
    if (rows.length > 1) for (const line of tableLines(rows, 1)) await session.print(line);
  },
};

export const count: Command = {
  usage: "[-q] [-h] [-v] [-u] [-x] <path> ...",
  summary: "Count folders, files and bytes",
  flags: "q h v u x",
  operands: [1],
  async run(session, operands, flags) {
    const padded = (cells: readonly string[], widths: readonly number[]): string =>
      cells.map((cell, at) => `${cell.padStart(widths[at]!)} `).join("");
    const row = (quotas: readonly string[], counts: readonly string[], name: string): string =>
      (flags.has("q") || flags.has("u") ? padded(quotas, [12, 15, 15, 15]) : "") +
      (flags.has("u") ? "" : padded(counts, [12, 12, 18])) +
      name;
    if (flags.has("v")) {
      const quotas = ["QUOTA", "REM_QUOTA", "SPACE_QUOTA", "REM_SPACE_QUOTA"];
      await session.print(row(quotas, ["DIR_COUNT", "FILE_COUNT", "CONTENT_SIZE"], "PATHNAME"));
    }
    await session.each(operands, async (item) => {
      const { folders, files, bytes } = await totals(session, item);
      const counts = [folders, files, bytes].map((value) => sizeText(value, flags.has("h")));
      await session.print(row(["none", "inf", "none", "inf"], counts, item.shown));
    });
  },
};

const STAT_FIELDS: Readonly<Record<string, (info: FileInfo) => string | number>> = {
  a: (info) => Number(modeOf(info).toString(8)),
  A: permissionText,
  b: ({ bytes }) => bytes,
  F: ({ kind }) => (kind === "folder" ? "directory" : "regular file"),
  g: groupOf,
  n: ({ location }) => nameOf(location),
  o: ({ location, kind }) => (isLocal(location) ? 32 * MIB : kind === "folder" ? 0 : 128 * MIB),
  r: (info) => (isLocal(info.location) ? 1 : replicationOf(info)),
  u: ownerOf,
  x: ({ accessedMs = 0 }) => timeText(accessedMs, "utc"),
  X: ({ accessedMs = 0 }) => accessedMs,
  y: ({ modifiedMs = 0 }) => timeText(modifiedMs, "utc"),
  Y: ({ modifiedMs = 0 }) => modifiedMs,
};

export const stat: Command = {
  usage: "[format] <path> ...",
  summary: "Print facts of a file: %a %A %b %F %g %n %o %r %u %x %X %y %Y",
  flags: "R",
  operands: [1],
  async run(session, operands, flags) {
    const format = operands[0]!.includes("%") ? operands.shift()! : "%y";
    if (operands.length === 0) throw new BadUsage("Not enough arguments: expected 1 but got 0");
    const show = ({ info }: Found): Promise<void> =>
      session.print(
        format.replace(/%(.?)/gs, (_, letter: string) => String(STAT_FIELDS[letter]?.(info) ?? letter)),
      );
    await session.each(operands, (item) => (flags.has("R") ? session.walk(item, show) : show(item)));
  },
};

function allows(info: FileInfo, access: number): boolean {
  if (!isLocal(info.location) && !isEmbedded(info.location)) return ((modeOf(info) >> 6) & access) !== 0;
  return isPermitted(diskPath(info.location), access);
}

const TESTS: Readonly<Record<string, (info: FileInfo) => boolean>> = {
  e: () => true,
  d: ({ kind }) => kind === "folder",
  f: ({ kind }) => kind === "file",
  s: ({ bytes }) => bytes > 0,
  z: ({ bytes }) => bytes === 0,
  r: (info) => allows(info, constants.R_OK),
  w: (info) => allows(info, constants.W_OK),
};

export const test: Command = {
  usage: `-${Object.keys(TESTS).join("|-")} <path>`,
  summary: "Answer a question about a path with the exit status",
  flags: Object.keys(TESTS).join(" "),
  operands: [1, 1],
  async run(session, [operand], flags) {
    const [flag, another] = flags.keys();
    if (!flag || another) throw new BadUsage(flag ? "Only one test flag is allowed" : "No test flag given");
    const items = await session.expand(operand!);
    if (items.length === 0) throw pathError(operand!, "ENOENT");
    if (!items.every((item) => isFound(item) && TESTS[flag]!(item.info))) session.errors++;
  },
};

export const find: Command = {
  usage: "<path> ... [-name <glob>] [-iname <glob>] [-print] [-print0]",
  summary: "Find files by name",
  operands: [1],
  async run(session, operands) {
    const words = operands.filter((word) => word !== "-L" && word !== "-H");
    const firstOption = words.findIndex((word) => word.startsWith("-"));
    const expression = firstOption < 0 ? [] : words.splice(firstOption);
    const steps: ((item: Found) => boolean | Promise<boolean>)[] = [];
    const printer = (end: string) => (item: Found) =>
      session.write(Buffer.from(item.shown + end)).then(() => true);
    let prints = false;
    for (let word; (word = expression.shift()) !== undefined;) {
      if (word === "-name" || word === "-iname") {
        const pattern = expression.shift();
        if (pattern === undefined) throw new BadUsage(`${word} needs a pattern`);
        const fold = word === "-iname" ? (text: string) => text.toLowerCase() : String;
        const matcher = nameMatcher(fold(pattern));
        steps.push(({ location }) => matcher.test(fold(nameOf(location))));
      } else if (word === "-print" || word === "-print0") {
        prints = true;
        steps.push(printer(word === "-print" ? "\n" : "\0"));
      } else if (word !== "-a" && word !== "-and") throw new Stop(`Unexpected argument: ${word}`);
    }
    if (!prints) steps.push(printer("\n"));
    await session.each(orHere(words), (top) =>
      session.walk(top, async (item) => {
        for (const step of steps) if (!(await step(item))) break;
      }),
    );
  },
};
