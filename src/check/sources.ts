import { type Stats, readFileSync, statSync } from "node:fs";
import { unfailing } from "../base/errors.ts";
import { KIB } from "../base/units.ts";
import type { SourceText } from "./subject.ts";

const LARGEST_SCRIPT_BYTES = 256 * KIB;
const SCRIPT_NAME = /\.(py|sh|bash|awk|pl|rb|php|[cm]?[jt]s|r|lua)$/i;

/** Most words of a script name nothing, and some cannot be a path at all. */
export function statOf(path: string): Stats | undefined {
  return unfailing(() => statSync(path));
}

/** The file's text, if it is code and not data. */
export function readScript(path: string, name: string, isCommand = false): SourceText[] {
  const stats = statOf(path);
  if (!stats?.isFile() || stats.size > LARGEST_SCRIPT_BYTES) return [];
  const text = readFileSync(path, "utf8");
  const isCode = isCommand || SCRIPT_NAME.test(name) || text.startsWith("#!");
  return isCode && !text.includes("\0") ? [{ name, text }] : [];
}
