// What a job's tasks need travels as one archive, with a script that starts each command:
//
//   .howdah/start    makes a private folder of links to the shipped files, and runs its arguments there
//   .howdah/files/   the shipped files
//
// YARN would put each file of -files in a folder of its own, where a script cannot import its neighbours.
import { symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { makeFolders } from "../../base/files.ts";
import { shellQuote } from "../../base/shell-quote.ts";
import { isTaskProperty, variableName } from "../../streaming/variables.ts";
import { type ShippedFile, WorkFolder } from "../../task/work-folder.ts";
import { fileUri } from "./submission.ts";

const LINK = ".howdah";
export const START = `/bin/sh ${LINK}/start`;
/** The container's own folder, and the archive's, as the script's last lines can name them. */
export const CONTAINER = '"$howdah_container"';
export const UNPACKED = `${CONTAINER}/${LINK}`;

export interface TaskFolderRequest {
  /** A private folder on this machine. */
  readonly localFolder: string;
  readonly shipped: readonly ShippedFile[];
  /** Exported by the script, because Hadoop cuts the value of a -cmdenv at its first space. */
  readonly environment: Readonly<Record<string, string>>;
  /** The script's last lines. */
  readonly launch: string;
  /** Writes more files beside the script. */
  readonly addFiles?: (folder: string) => void;
}

/** Returns the URIs for -archives. */
export async function packTaskFolder(request: TaskFolderRequest): Promise<string[]> {
  const { localFolder, shipped } = request;
  const folder = join(localFolder, "task");
  const files = shipped.filter(({ archive }) => !archive);
  await new WorkFolder(join(folder, "files"), files).reset();
  const archives = shipped.flatMap(({ archive, name }, index) => {
    if (!archive) return [];
    const path = linkForStaging(localFolder, String(index), archive);
    return [{ path, name, link: `${LINK}-${index}` }];
  });
  const topNames = new Set(files.map(({ name }) => name.split("/")[0]!));
  const script = [
    "set -e",
    "howdah_container=$PWD",
    `mkdir -p "${LINK}-$mapreduce_task_attempt_id"`,
    `cd "${LINK}-$mapreduce_task_attempt_id"`,
    // A combiner starts in the folder of its task's mapper.
    `offer() { [ -e "$2" ] || ln -s "$1" "$2"; }`,
    ...[...topNames].map(
      (name) => `offer ${UNPACKED}/${shellQuote(`files/${name}`)} ${shellQuote(`./${name}`)}`,
    ),
    ...archives.flatMap(({ name, link }) => [
      `mkdir -p ${shellQuote(`./${dirname(name)}`)}`,
      `offer ${CONTAINER}/${link} ${shellQuote(`./${name}`)}`,
    ]),
    "unset LANG LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_NUMERIC LC_TIME",
    ...Object.entries({ ...regionalSettings(), ...request.environment }).map(
      ([name, value]) => `export ${name}=${withTaskProperties(value)}`,
    ),
    request.launch,
  ];
  makeFolders(folder);
  writeFileSync(join(folder, "start"), `${script.join("\n")}\n`);
  request.addFiles?.(folder);
  const file = join(localFolder, "task.tar");
  await (await import("tar")).create({ file, cwd: folder, portable: true }, ["."]);
  return [`${fileUri(file)}#${LINK}`, ...archives.map(({ path, link }) => `${fileUri(path)}#${link}`)];
}

/** As a shell's word, in which a reference to one of the task's own properties is its variable. */
function withTaskProperties(value: string): string {
  return value
    .split(/(\$\{[\w.]+\})/)
    .map((part, at) =>
      at % 2 && isTaskProperty(part.slice(2, -1))
        ? `"$${variableName(part.slice(2, -1))}"`
        : shellQuote(part),
    )
    .join("");
}

/** A Java class runs in the container's own folder, so it needs the shipped files there too. */
export function shipToContainer(
  localFolder: string,
  shipped: readonly ShippedFile[],
): { files: string[]; archives: string[] } {
  const uris = { files: [] as string[], archives: [] as string[] };
  for (const [index, { source, archive, name }] of shipped.entries()) {
    if (name.includes("/")) continue;
    const path = linkForStaging(localFolder, `class-${index}`, archive ?? source);
    uris[archive ? "archives" : "files"].push(`${fileUri(path)}#${encodeURIComponent(name)}`);
  }
  return uris;
}

/** Hadoop stages files by their last names, which must differ. */
function linkForStaging(localFolder: string, prefix: string, source: string): string {
  const name = basename(source).replace(/[^\w.]/g, "_");
  const path = join(localFolder, `${prefix}-${name.toLowerCase()}`);
  symlinkSync(source, path);
  return path;
}

/** Dates and sort orders come out as they would on this machine. */
function regionalSettings(): Record<string, string> {
  const locale = Object.entries(process.env).filter(([name]) => /^(LANG|LC_[A-Z]+)$/.test(name));
  const zone = process.env.TZ ?? new Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC";
  return { ...Object.fromEntries(locale), TZ: zone };
}
