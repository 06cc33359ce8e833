import { accessSync, constants, existsSync } from "node:fs";
import { basename, normalize } from "node:path";
import { usageError } from "../base/errors.ts";
import { localPath, resolveLocation } from "../storage/location.ts";
import type { ShippedFile } from "../task/work-folder.ts";

export interface ShippingRequest {
  /** Each `PATH` or `PATH#NAME`. */
  readonly files: readonly string[];
}

export async function planShipping({ files }: ShippingRequest): Promise<ShippedFile[]> {
  const shipped = new Map<string, ShippedFile>();
  for (const entry of files) {
    const [, path = entry, alias] = existsSync(entry) ? [] : (/^(.*)#([^#]+)$/s.exec(entry) ?? []);
    const source = localPath(resolveLocation(path));
    const name = normalize(alias ?? basename(source));
    if (path === "" || !existsSync(source)) {
      throw usageError(
        `The file to ship, "${path}", does not exist.`,
        `Relative paths start at ${process.cwd()}.`,
      );
    }
    accessSync(source, constants.R_OK);
    if (/^(\/|\.\.?(\/|$))/.test(name)) {
      throw usageError(
        `"${name}" in ${entry} is not a name inside the task's folder.`,
        "Put a plain name after the #.",
      );
    }
    const earlier = shipped.get(name)?.source ?? source;
    if (earlier !== source) {
      throw usageError(
        `Both ${earlier} and ${source} would be shipped as ${name}.`,
        "Rename one: -files PATH#NAME",
      );
    }
    shipped.set(name, { source, name });
  }
  return [...shipped.values()];
}
