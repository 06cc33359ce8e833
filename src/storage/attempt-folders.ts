// An attempt whose output is remote has a twin folder on the disk, which its committer looks into.
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { isEmbedded, isLocal, localLocation } from "./location.ts";
import type { Location } from "./storage.ts";

const IN_ATTEMPT = /^(.*)\/(\.howdah-[\da-z]+-\d+-\w{6})\/([^/]+)(?:\/(.+))?$/s;

export interface AttemptPlace {
  /** The folder that holds the job's staging folder. */
  readonly anchor: Location;
  /** The attempt's folder on the disk. */
  readonly twin: string;
  /** The path below the attempt's folder. */
  readonly name: string | undefined;
}

/** A job's staging folder is named after its twin, so that a worker can find the one from the other. */
export function stagingNameOf(twin: string): string {
  return `.${basename(twin)}`;
}

function twinOfStaging(stagingName: string): string {
  return resolve(tmpdir(), stagingName.slice(1));
}

export function attemptPlace(location: Location): AttemptPlace | undefined {
  const [, anchor, staging, attempt, name] = IN_ATTEMPT.exec(location) ?? [];
  return anchor === undefined ? undefined : { anchor, twin: join(twinOfStaging(staging!), attempt!), name };
}

/** Where an attempt's scripts put their side files. It is never remote, so they need no credentials. */
export function sideFolder(attemptFolder: Location): Location {
  const place = isLocal(attemptFolder) || isEmbedded(attemptFolder) ? undefined : attemptPlace(attemptFolder);
  return place ? localLocation(join(place.twin, "side")) : attemptFolder;
}
