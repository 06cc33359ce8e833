// Hadoop's rules for `SOURCE... DESTINATION`, from its CommandWithDestination.
import { identity } from "../../storage/disk-paths.ts";
import { nameOf, parentOf, pathWithin } from "../../storage/location.ts";
import { SUCCESS } from "../../storage/output-rules.ts";
import type { WriteOptions } from "../../storage/storage.ts";
import { type Found, type Item, type Session, isFolder, itemBelow, pathError } from "./session.ts";

/** Takes the last operand. With only one, the destination is the working folder. */
export async function takeDestination(session: Session, operands: string[], side?: "local"): Promise<Item> {
  const text = operands.length < 2 ? "." : operands.pop()!;
  if (side) return session.item(text, side);
  const [match, another] = await session.expand(text);
  if (!match) throw pathError(text, "ENOENT");
  if (another) throw pathError(text, "Too many matches");
  return match;
}

export async function checkParent(item: Item): Promise<void> {
  const namesFolder = /(^|\/)\.{0,2}$/.test(item.shown);
  const parent = namesFolder ? undefined : await item.storage.stat(parentOf(item.location));
  if (parent?.kind !== "folder") throw pathError(item.shown, parent ? "ENOTDIR" : "ENOENT");
}

/** Gives each source the place that it goes to. */
export async function eachTarget(
  session: Session,
  sources: readonly Found[],
  destination: Item,
  work: (source: Found, target: Item) => Promise<void>,
  copying?: Pick<WriteOptions, "overwrite">,
): Promise<void> {
  // A missing source counts, or `-mv a absent folder` would make a file of the folder's name.
  if (sources.length + session.missingNames > 1 && !isFolder(destination))
    throw pathError(destination.shown, destination.info ? "ENOTDIR" : "ENOENT");
  if (sources.length === 1 && !destination.info) await checkParent(destination);
  const bring = async (source: Found): Promise<void> => {
    const target = isFolder(destination)
      ? await itemBelow(destination, nameOf(source.location))
      : destination;
    const inside = pathWithin(identity(source.location), identity(target.location));
    if (inside === "" && !isFolder(source)) throw pathError(target.shown, "EEXIST");
    if (inside !== undefined)
      throw pathError(
        `${source.shown}' to \`${target.shown}`,
        inside ? "is a subdirectory of itself" : "are identical",
      );
    await work(source, target);
  };
  if (copying && isFolder(destination)) return withMarkerLast(session, sources, destination, copying, bring);
  for (const source of sources) await session.attempt(source.shown, () => bring(source));
}

function isMarker(item: Found): boolean {
  return nameOf(item.location) === SUCCESS && !isFolder(item);
}

/** _SUCCESS tells readers that all the rest of `folder` is there. So an old one goes first, and a failure leaves it out. */
export async function withMarkerLast(
  session: Session,
  sources: readonly Found[],
  folder: Item,
  { overwrite }: Pick<WriteOptions, "overwrite">,
  copy: (source: Found) => Promise<void>,
): Promise<void> {
  const markers = sources.filter(isMarker);
  const old = overwrite && markers.length > 0 ? await itemBelow(folder, SUCCESS) : undefined;
  const isSource = (item: Item): boolean =>
    markers.some(({ location }) => identity(location) === identity(item.location));
  if (old?.info?.kind === "file" && !isSource(old)) await old.storage.remove(old.location, false);
  const errorsBefore = session.errors;
  for (const source of sources)
    if (!isMarker(source)) await session.attempt(source.shown, () => copy(source));
  const isWhole = session.errors === errorsBefore;
  for (const marker of markers) {
    if (isWhole) await session.attempt(marker.shown, () => copy(marker));
    else session.warn(`\`${marker.shown}': Left out, since other files failed`);
  }
}
