import { dirname, join } from "node:path";
import type { Workspace } from "../../plan/events.ts";
import { diskPath } from "../../storage/disk-paths.ts";
import { clearStaging } from "../../storage/local-leftovers.ts";
import { localLocation } from "../../storage/location.ts";
import { stepFolderName } from "../step-folder.ts";
import { isOnDisk } from "./input-watch.ts";
import type { Scratch } from "./scratch.ts";

/** A private folder on this disk, with a numbered subfolder for each step. */
export function localWorkspace(scratch: Scratch): Workspace {
  // A flow may run for hours before it publishes, and an old output should not wait for that.
  if (isOnDisk(scratch.output)) clearStaging(dirname(diskPath(scratch.output)));
  const localFolder = scratch.newFolder("run");
  let steps = 0;
  return {
    localFolder,
    bundlesPackages: false,
    newStepFolder: (name) => localLocation(join(localFolder, stepFolderName(++steps, name))),
    close: (succeeded) => scratch.close(succeeded),
  };
}
