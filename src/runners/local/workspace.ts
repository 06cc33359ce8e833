import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Workspace, WorkspaceRequest } from "../../plan/events.ts";
import { localLocation } from "../../storage/location.ts";
import { defaultScratchRoot } from "./machine.ts";

/** A private folder on this disk, with a numbered subfolder for each step. */
export function localWorkspace({ scratchRoot = defaultScratchRoot() }: WorkspaceRequest): Workspace {
  mkdirSync(scratchRoot, { recursive: true });
  const localFolder = mkdtempSync(join(scratchRoot, "howdah-"));
  let steps = 0;
  return {
    localFolder,
    bundlesPackages: false,
    newStepFolder: (name) =>
      localLocation(
        join(
          localFolder,
          `${String(++steps).padStart(2, "0")}-${name.replace(/[^\w-]+/g, "-").slice(0, 60)}`,
        ),
      ),
    close: async () => rmSync(localFolder, { recursive: true, force: true, maxRetries: 3 }),
  };
}
