// Hadoop's rules for `SOURCE... DESTINATION`, from its CommandWithDestination.
import { identity } from "../../storage/disk-paths.ts";
import { nameOf, parentOf, pathWithin } from "../../storage/location.ts";
import { SUCCESS } from "../../storage/output-rules.ts";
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
): Promise<void> {
  // A missing source counts, or `-mv a absent folder` would make a file of the folder's name.
  if (sources.length + session.missingNames > 1 && !isFolder(destination))
    throw pathError(destination.shown, destination.info ? "ENOTDIR" : "ENOENT");
  if (sources.length === 1 && !destination.info) await checkParent(destination);
  await eachWithMarkerLast(session, sources, async (source) => {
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
  });
}

export function isMarker(item: Found): boolean {
  return nameOf(item.location) === SUCCESS && !isFolder(item);
}

/** _SUCCESS tells readers that all the rest is there, so a failure leaves it out. */
export async function eachWithMarkerLast(
  session: Session,
  sources: readonly Found[],
  work: (source: Found) => Promise<void>,
): Promise<void> {
  const errorsBefore = session.errors;
  for (const source of sources.toSorted((a, b) => Number(isMarker(a)) - Number(isMarker(b))))
    if (!isMarker(source) || session.errors === errorsBefore)
      await session.attempt(source.shown, () => work(source));
}
