import { errorCode, jobError } from "../../base/errors.ts";
import { groupBy } from "../../base/lists.ts";
import { inParallel } from "../../base/parallel.ts";
import { childOf, nameOf, parentOf, pathWithin } from "../location.ts";
import { CHOOSE_ANOTHER, SUCCESS, clashWarnings } from "../output-rules.ts";
import { Attempts, COMMIT_WIDTH } from "../remote/attempts.ts";
import { checkFolderOutput } from "../remote/output-check.ts";
import type { Committer, FileInfo, Location, OutputRequest, Storage } from "../storage.ts";

/** No job writes such a name, so finding one inside a folder proves that a rename went astray. */
const STAGED = ".howdah-";

export type RenamingStorage = Storage & Required<Pick<Storage, "rename">>;

/** Builds the output in a hidden folder beside its final place, and publishes it with one rename. */
export async function startHdfsOutput(storage: RenamingStorage, request: OutputRequest): Promise<Committer> {
  const attempts = new Attempts((await checkFolderOutput(storage, request)).anchor);
  const [output, replaced] = [attempts.folderOf(`${STAGED}output`), attempts.folderOf(`${STAGED}replaced`)];
  const clashes: string[] = [];
  let holdsOnlyCopyOfOld = false;
  await storage.makeFolder(output).catch((error: unknown) => {
    attempts.removeTwins();
    throw error;
  });

  /** Moves what the folders hold into `target`. */
  async function merge(folders: readonly Location[], target: Location): Promise<void> {
    const listings = new Map<Location, FileInfo[]>();
    await inParallel(folders, COMMIT_WIDTH, async (folder) =>
      listings.set(folder, await storage.list(folder)),
    );
    const byName = groupBy(
      folders.flatMap((folder) => listings.get(folder)!),
      ({ location }) => nameOf(location),
    );
    await inParallel(byName, COMMIT_WIDTH, async ([name, entries]) => {
      const place = childOf(target, name);
      if (entries.length > 1 && entries.every(({ kind }) => kind === "folder")) {
        await storage.makeFolder(place);
        return merge(
          entries.map(({ location }) => location),
          place,
        );
      }
      if (entries.length > 1) clashes.push(pathWithin(output, place)!);
      return storage.rename(entries.at(-1)!.location, place);
    });
  }

  async function publish(): Promise<void> {
    const { location } = request;
    // Checked again, because a long job leaves time for someone else to use the name.
    const { exists, anchor } = await checkFolderOutput(storage, request);
    if (anchor !== parentOf(location)) await storage.makeFolder(parentOf(location));
    holdsOnlyCopyOfOld = exists;
    try {
      if (exists) await storage.rename(location, replaced);
      await storage.rename(output, location);
      holdsOnlyCopyOfOld = false;
    } catch (error) {
      const isTaken = errorCode(error) === "EEXIST";
      if (exists && !isTaken) await restore();
      holdsOnlyCopyOfOld = false;
      throw isTaken ? jobError(`Another job wrote ${location} first.`, CHOOSE_ANOTHER) : error;
    }
  }

  async function restore(): Promise<void> {
    try {
      if (await storage.stat(replaced)) await storage.rename(replaced, request.location);
    } catch {
      throw jobError(
        `HDFS failed while ${request.location} was being replaced.`,
        `If it is missing, the old output is in ${replaced} and the new one in ${output}.`,
      );
    }
  }

  return {
    startAttempt: (attemptId) => attempts.folderOf(attemptId),
    commitAttempt: (attemptId) => attempts.commit(attemptId),

    async commitJob() {
      const committed = await attempts.gather();
      // An attempt that wrote nothing has no folder.
      const written = new Set((await storage.list(attempts.staging)).map(({ location }) => location));
      await merge(
        committed.filter((folder) => written.has(folder)),
        output,
      );
      if (request.marksSuccess) {
        await using marker = storage.create(childOf(output, SUCCESS));
        await marker.finish();
      }
      await publish();
      return clashWarnings(clashes);
    },

    async cleanUp() {
      attempts.removeTwins();
      // A store that is down must not hide the job's own outcome. No job reads the hidden folder.
      if (!holdsOnlyCopyOfOld) await storage.remove(attempts.staging, true).catch(() => undefined);
    },
  };
}
