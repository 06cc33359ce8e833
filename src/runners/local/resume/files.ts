import { linkSync, lstatSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { filesIn, makeFolders } from "../../../base/files.ts";

/** Changes when a file of the folder does, but not when it is moved or linked. */
export function stampOfFolder(folder: string): string {
  return filesIn(folder)
    .map(([name, { size, mtimeMs }]) => `${name} ${size} ${mtimeMs}`)
    .join("\n");
}

/** Gives a folder's files second names, which takes no space. Throws across file systems. */
export function linkTree(from: string, to: string): void {
  const stats = lstatSync(from, { throwIfNoEntry: false });
  if (!stats) return;
  makeFolders(stats.isDirectory() ? to : dirname(to));
  if (!stats.isDirectory()) return linkSync(from, to);
  for (const name of readdirSync(from)) linkTree(join(from, name), join(to, name));
}
