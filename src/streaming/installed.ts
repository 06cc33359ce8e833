import { readdirSync } from "node:fs";
import { basename, delimiter } from "node:path";
import { unfailing } from "../base/errors.ts";
import { findOnPath } from "../base/files.ts";

/** Names the installed versions of a missing program, and leaves the choice to the user. */
export function describeAlternatives(missing: string, searchPath: string): string {
  const wanted = basename(missing);
  const versions = searchPath
    .split(delimiter)
    // PATH often lists folders that are missing or closed.
    .flatMap((folder) => unfailing(() => readdirSync(folder)) ?? [])
    .filter((name) => withoutVersion(name) === withoutVersion(wanted));
  const installed = [...new Set(versions)]
    .toSorted()
    .map((name) => (name === wanted ? findOnPath(name, searchPath) : name))
    .filter(Boolean);
  return installed.length > 0
    ? `Installed here: ${installed.join(", ")}.`
    : "Check the spelling, or install it.";
}

function withoutVersion(name: string): string {
  return name.replace(/[\d.]+$/, "");
}
