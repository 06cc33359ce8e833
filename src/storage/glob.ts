// Hadoop's globs (GlobPattern, GlobExpander and Globber). Glob libraries differ from them on `{a}`,
// `{1..3}` and `**`, and list only the local disk.
import { submissionError } from "../base/errors.ts";
import { byLocation, childOf, nameOf, pathOf, resolveLocation, rootOf, workingLocation } from "./location.ts";
import type { FileInfo, JobStorage, Location } from "./storage.ts";
import { storageOf } from "./stores.ts";

type StorageFor = (location: Location) => JobStorage | Promise<JobStorage>;

const GLOB_TOKEN = /\\.|\[(?:\\.|[^\\\]])*\]|./gsu;

export function hasWildcard(pattern: string): boolean {
  return /[*?[{]/.test(pattern.replace(/\\./gs, ""));
}

export function escapeGlob(literal: string): string {
  return literal.replace(/[\\*?[\]{},]/g, "\\$&");
}

/** Splits a list of paths at the commas outside braces. */
export function splitPathList(list: string): string[] {
  const paths = [""];
  let depth = 0;
  for (const token of list.match(/\\.|./gs) ?? []) {
    if (token === "{") depth++;
    else if (token === "}" && depth > 0) depth--;
    if (token === "," && depth === 0) paths.push("");
    else paths[paths.length - 1] += token;
  }
  return paths;
}

/** Everything that the pattern matches, sorted by name. */
export async function glob(
  pattern: string,
  working = workingLocation(),
  storageFor: StorageFor = storageOf,
): Promise<FileInfo[]> {
  const matches: FileInfo[] = [];
  const escapedFolder = escapeGlob(working);
  for (const flat of expandGroupsWithSlashes(pattern)) {
    const location = resolveLocation(flat, escapedFolder);
    let found: Candidate[] = [{ location: `${rootOf(location)}/` }];
    for (const component of pathOf(location).slice(1).split("/")) {
      // What lies below such a name cannot be looked up, and must not go unseen.
      for (const { listed } of found) if (listed?.nameFault) matches.push(listed);
      const folders = found.filter(({ listed }) => !listed || listed.kind === "folder");
      found = await descend(folders, component, storageFor);
    }
    for (const candidate of found) {
      const info = await infoOf(candidate, storageFor);
      if (info) matches.push(info);
    }
  }
  return matches.toSorted(byLocation);
}

interface Candidate {
  readonly location: Location;
  /** Kept, since on S3 a file and a folder can have one name, and a look-up finds only the file. */
  readonly listed?: FileInfo;
}

async function infoOf(
  { location, listed }: Candidate,
  storageFor: StorageFor,
): Promise<FileInfo | undefined> {
  return listed ?? (await storageFor(location)).stat(location);
}

async function descend(
  folders: readonly Candidate[],
  component: string,
  storageFor: StorageFor,
): Promise<Candidate[]> {
  if (!hasWildcard(component))
    return folders.map(({ location }) => ({
      location: childOf(location, component.replace(/\\(.)/gs, "$1")),
    }));
  const matcher = nameMatcher(component);
  const children: Candidate[] = [];
  for (const folder of folders) {
    if ((await infoOf(folder, storageFor))?.kind !== "folder") continue;
    for (const listed of await (await storageFor(folder.location)).list(folder.location))
      if (matcher.test(nameOf(listed.location))) children.push({ location: listed.location, listed });
  }
  return children;
}

/** A name is matched one folder at a time, so `{a/b,c}` becomes two patterns first. */
function expandGroupsWithSlashes(pattern: string): string[] {
  let depth = 0;
  let open = 0;
  for (const { 0: token, index } of pattern.matchAll(/\\.|[{}]/gs)) {
    if (token === "{" && depth++ === 0) open = index;
    if (token !== "}" || depth === 0 || --depth > 0) continue;
    const group = pattern.slice(open + 1, index);
    if (!group.includes("/")) continue;
    return splitPathList(group).flatMap((choice) =>
      expandGroupsWithSlashes(pattern.slice(0, open) + choice + pattern.slice(index + 1)),
    );
  }
  return [pattern];
}

export function nameMatcher(component: string): RegExp {
  let depth = 0;
  const source = component.replace(GLOB_TOKEN, (token) => {
    if (token === "*") return ".*";
    if (token === "?") return ".";
    if (token.startsWith("["))
      return token.replace(/^\[!/, "[^").replace(/\\(.)/gsu, (_, char: string) => literal(char));
    if (token === "{") depth++;
    else if (depth === 0 || (token !== "," && token !== "}")) return literal(token.replace(/^\\(?=.)/s, ""));
    else if (token === "}") depth--;
    return token === "{" ? "(?:" : token === "," ? "|" : ")";
  });
  try {
    return new RegExp(`^${source}$`, "su");
  } catch {
    throw submissionError(
      `The pattern ${component} has an unclosed [ or {, or a range that runs backwards.`,
      "Put a backslash before a bracket that is part of a name.",
    );
  }
}

function literal(char: string): string {
  return `\\u{${char.codePointAt(0)!.toString(16)}}`;
}
