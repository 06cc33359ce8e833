import { opendirSync, statSync } from "node:fs";
import { join } from "node:path";
import { unfailing } from "../../../base/errors.ts";
import { howdahHome } from "../../../config/home.ts";
import { isOwnedName } from "../../../storage/local-leftovers.ts";

/** They change by themselves, while the code does not. */
const BY_PRODUCTS = new Set(["__pycache__", ".git"]);

/** All but Howdah's own and by-products, through links. It reads no further than it is asked to. */
export function* entriesBelow(
  folder: string,
  seen = new Set<string>(),
): Generator<{ path: string; isFile: boolean }> {
  const listing = unfailing(() => opendirSync(folder));
  if (!listing) return;
  try {
    const { dev, ino } = statSync(folder);
    if (seen.size === seen.add(`${dev} ${ino}`).size) return;
    for (let entry; (entry = listing.readSync());) {
      const path = join(folder, entry.name);
      if (BY_PRODUCTS.has(entry.name) || isOwnedName(entry.name)) continue;
      const kind = entry.isSymbolicLink() ? unfailing(() => statSync(path)) : entry;
      yield { path, isFile: kind?.isFile() ?? false };
      if (kind?.isDirectory() && path !== howdahHome()) yield* entriesBelow(path, seen);
    }
  } finally {
    listing.closeSync();
  }
}
