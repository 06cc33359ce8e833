import { existsSync, readFileSync } from "node:fs";
import { loginName } from "../../config/home.ts";
import { isLocal } from "../../storage/location.ts";
import type { FileInfo } from "../../storage/storage.ts";

/** As Hadoop's TraditionalBinaryPrefix: `512`, `2 K`, `3.8 M`. */
export function sizeText(bytes: number, isHuman: boolean): string {
  if (!isHuman || bytes < 1024) return String(bytes);
  let power = 1;
  while (Number((bytes / 1024 ** power).toFixed(1)) >= 1024) power++;
  const size = bytes / 1024 ** power;
  return `${Number.isInteger(size) ? size : size.toFixed(1)} ${" KMGTPE"[power]}`;
}

export function modeOf({ mode, kind }: FileInfo): number {
  return mode ?? (kind === "folder" ? 0o777 : 0o666);
}

export function permissionText(info: FileInfo): string {
  const mode = modeOf(info);
  const text = "rwxrwxrwx".replace(/./g, (letter, at: number) => (mode & (0o400 >> at) ? letter : "-"));
  return mode & 0o1000 ? text.slice(0, -1) + (mode & 1 ? "t" : "T") : text;
}

export function replicationOf({ kind, replication }: FileInfo): number {
  return kind === "folder" ? 0 : (replication ?? 1);
}

/** `2024-01-31 23:59:59`. */
export function timeText(ms: number, zone: "local" | "utc"): string {
  const offsetMs = zone === "utc" ? 0 : new Date(ms).getTimezoneOffset() * 60_000;
  return new Date(ms - offsetMs).toISOString().slice(0, 19).replace("T", " ");
}

export function ownerOf({ location, owner = "" }: FileInfo): string {
  if (!isLocal(location)) return owner;
  return owner === String(process.getuid!()) ? loginName() : accountName("/etc/passwd", owner);
}

export function groupOf({ location, group = "" }: FileInfo): string {
  return isLocal(location) ? accountName("/etc/group", group) : group;
}

const accounts = new Map<string, Map<string | undefined, string | undefined>>();

function accountName(file: string, id: string): string {
  if (!accounts.has(file)) {
    const rows = existsSync(file) ? readFileSync(file, "utf8").split("\n") : [];
    accounts.set(file, new Map(rows.map((row) => row.split(":")).map(([name, , number]) => [number, name])));
  }
  return accounts.get(file)!.get(id) ?? id;
}

/** Columns two spaces apart. The last is not padded, unless it is set to the right. */
export function tableLines(rows: readonly string[][], firstToRight = Infinity): string[] {
  const widths =
    rows[0]?.map((_, at) => rows.reduce((most, row) => Math.max(most, row[at]!.length), 0)) ?? [];
  const cell = (text: string, at: number): string =>
    at >= firstToRight
      ? text.padStart(widths[at]!)
      : at < widths.length - 1
        ? text.padEnd(widths[at]!)
        : text;
  return rows.map((row) => row.map(cell).join("  "));
}
