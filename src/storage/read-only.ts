import { submissionError } from "../base/errors.ts";
import type { Location, OutputRequest, Storage } from "./storage.ts";

function refuse(location: Location): never {
  throw submissionError(
    `${location} is read-only in a trial run.`,
    "To write there, add --cluster to howdah exec or howdah hadoop.",
  );
}

const refuseLater = async (location: Location): Promise<never> => refuse(location);
const refuseOutput = async ({ location }: OutputRequest): Promise<never> => refuse(location);

/** Names what is allowed, so that a new way to write cannot slip through. */
export function readOnly(storage: Storage): Storage {
  return {
    stat: (location) => storage.stat(location),
    list: (folder) => storage.list(folder),
    checkReadable: (file) => storage.checkReadable(file),
    open: (...range) => storage.open(...range),
    checksum: async (file) => storage.checksum?.(file),
    create: refuse,
    checkOutput: refuseOutput,
    startOutput: refuseOutput,
    createWhole: refuseLater,
    makeFolder: refuseLater,
    remove: refuseLater,
    rename: refuseLater,
    append: refuseLater,
    setAttributes: refuseLater,
  };
}
