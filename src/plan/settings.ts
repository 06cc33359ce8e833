import { resolve } from "node:path";
import type { Configuration } from "../config/configuration.ts";
import type { Setting } from "./plan.ts";

export function settingsOf(conf: Configuration): Setting[] {
  return conf.entries().map(([name, value]) => ({ name, value, source: conf.sourceOf(name) }));
}

/** Where spills and task folders go, if the user chose. */
export function scratchRootOf(conf: Configuration): string | undefined {
  const folder = conf.get("mapreduce.cluster.local.dir")?.split(",")[0]!.trim();
  return folder && resolve(folder);
}

export function marksSuccess(conf: Configuration): boolean {
  return conf.boolean("mapreduce.fileoutputcommitter.marksuccessfuljobs", true);
}
