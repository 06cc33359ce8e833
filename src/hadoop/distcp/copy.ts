import { type Failure, HowdahError, errorCode, placed } from "../../base/errors.ts";
import { inParallel } from "../../base/parallel.ts";
import { byLocation, childOf, displayed, nameOf, parentOf } from "../../storage/location.ts";
import { SUCCESS } from "../../storage/output-rules.ts";
import { retrying } from "../../storage/remote/retry.ts";
import type { FileInfo, Location } from "../../storage/storage.ts";
import { loadStorage } from "../../storage/stores.ts";
import type { CopyRequest } from "./options.ts";
import { COPY_INTERRUPTED, type CopyPlan, type Transfer } from "./plan.ts";
import { type Route, attributesToKeep, copyFile, hasSameContent } from "./transfer.ts";

/** Each of which has the store's own retries inside it. */
const FILE_ATTEMPTS = 3;

/** Kept up to date while the copy runs. */
export class Tally {
  filesCopied = 0;
  bytesCopied = 0;
  filesSkipped = 0;
  bytesSkipped = 0;
  /** Files and folders. What a folder held is not counted. */
  deleted = 0;
  /** Of the files that are under way. */
  bytesSent = 0;
  readonly failures: Failure[] = [];
}

export interface CopyRun {
  readonly request: CopyRequest;
  readonly plan: CopyPlan;
  readonly tally: Tally;
  readonly signal: AbortSignal;
  /** Told of each change that a dry run leaves out. */
  readonly wouldDo: (line: string) => void;
}

export async function runCopy(run: CopyRun): Promise<void> {
  const { request, plan, tally, signal, wouldDo } = run;
  const to = await loadStorage(plan.target, request.targetSettings);
  for (const failure of plan.failures) tally.failures.push(failure);

  function each<Item>(
    items: Item[],
    placeOf: (item: Item) => Location,
    work: (item: Item) => Promise<unknown>,
  ): Promise<void> {
    return inParallel(items, request.width, async (item) => {
      if (signal.aborted) throw new HowdahError(COPY_INTERRUPTED);
      await work(item).catch((error: unknown) => {
        if (signal.aborted) throw new HowdahError(COPY_INTERRUPTED);
        const failed = placed(error, displayed(placeOf(item)));
        if (!request.ignoresFailures) throw failed;
        tally.failures.push(failed.failure);
      });
    });
  }

  async function keepAttributes(source: FileInfo | undefined, target: Location): Promise<void> {
    if (source && request.preserved && !request.isDryRun)
      await to.setAttributes?.(target, attributesToKeep(source, target, request.preserved));
  }

  const replaces = plan.existing !== "skip" && !request.isDryRun;
  const markers = new Set(
    plan.files.filter((file) => replaces && file.present && isMarker(file)).map(targetOf),
  );
  const withdrawn = new Map<Location, Promise<void>>();

  /** An old _SUCCESS must not vouch for a folder that is half old and half new. It is copied again at the end. */
  async function withdrawMarkersAbove(place: Location): Promise<void> {
    for (let folder = place; folder !== parentOf(folder);) {
      folder = parentOf(folder);
      const marker = childOf(folder, SUCCESS);
      if (markers.has(marker) && !withdrawn.has(marker)) withdrawn.set(marker, to.remove(marker, false));
      await withdrawn.get(marker);
    }
  }

  async function bring(transfer: Transfer): Promise<void> {
    const { source, target } = transfer;
    const route = { from: await loadStorage(source.location, request.sourceSettings), to, signal };
    const isSent = withdrawn.has(target) || (await isWanted(run, route, transfer));
    if (isSent && !isMarker(transfer)) await withdrawMarkersAbove(target);
    const isCopied = isSent && (await send(run, route, transfer));
    if (isCopied || plan.existing === "update") await keepAttributes(source, target);
    tally[isCopied ? "filesCopied" : "filesSkipped"]++;
    tally[isCopied ? "bytesCopied" : "bytesSkipped"] += source.bytes;
  }

  // A store with no rename has no folders either, and needs a mark only for an empty one.
  const missing = plan.folders.filter(
    ({ exists, isEmpty }) => !exists && (isEmpty || to.rename !== undefined),
  );
  if (!request.isDryRun) await each(missing, targetOf, ({ target }) => to.makeFolder(target));
  // Largest first, so that no long copy starts last.
  const files = plan.files.toSorted(
    (a, b) => b.source.bytes - a.source.bytes || byLocation(a.source, b.source),
  );
  await each(
    files.filter((file) => !isMarker(file)),
    sourceOf,
    bring,
  );
  // After a failure, a file may look like an extra only because its source could not be listed.
  if (tally.failures.length > 0) return;
  await each(plan.extras, locationOf, async ({ location }) => {
    await withdrawMarkersAbove(location);
    if (request.isDryRun) wouldDo(`delete ${displayed(location)}`);
    else await to.remove(location, true);
    tally.deleted++;
  });
  await each(files.filter(isMarker), sourceOf, bring);
  if (request.preserved)
    await each(plan.folders.toReversed(), targetOf, ({ source, target }) => keepAttributes(source, target));
}

const locationOf = ({ location }: FileInfo): Location => location;
const sourceOf = ({ source }: Transfer): Location => source.location;
const targetOf = ({ target }: { target: Location }): Location => target;
/** It tells readers that a job's output is whole, so it comes last. */
const isMarker = ({ target }: Transfer): boolean => nameOf(target) === SUCCESS;

async function isWanted(
  { request, plan }: CopyRun,
  route: Route,
  { source, present }: Transfer,
): Promise<boolean> {
  if (!present || plan.existing === "overwrite") return true;
  if (plan.existing === "skip") return false;
  return (
    source.bytes !== present.bytes ||
    (request.checksContent && !(await hasSameContent(route, source, present)))
  );
}

/** False if another writer took the name first. */
async function send(
  { request, plan, tally, wouldDo }: CopyRun,
  route: Route,
  transfer: Transfer,
): Promise<boolean> {
  if (request.isDryRun) {
    wouldDo(`copy ${displayed(transfer.source.location)} to ${displayed(transfer.target)}`);
    return true;
  }
  const options = { overwrite: plan.existing !== "skip", verify: request.checksContent };
  return retrying({ attempts: FILE_ATTEMPTS }, async () => {
    let sent = 0;
    try {
      await copyFile(route, transfer, options, (count) => {
        sent += count;
        tally.bytesSent += count;
      });
      return true;
    } catch (error) {
      if (errorCode(error) === "EEXIST" && !options.overwrite) return false;
      throw error;
    } finally {
      tally.bytesSent -= sent;
    }
  });
}
