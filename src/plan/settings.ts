import { resolve } from "node:path";
import { Configuration } from "../config/configuration.ts";
import type { Setting } from "./plan.ts";

export function settingsOf(conf: Configuration): Setting[] {
  return conf.entries().map(([name, value]) => ({ name, value, source: conf.sourceOf(name) }));
}

export function configurationOf(settings: readonly Setting[]): Configuration {
  const conf = new Configuration();
  for (const { name, value, source } of settings) conf.set(name, value, source);
  return conf;
}

/** Where spills and task folders go, if the user chose. */
export function scratchRootOf(conf: Configuration): string | undefined {
  const folder = conf.get("mapreduce.cluster.local.dir")?.split(",")[0]!.trim();
  return folder && resolve(folder);
}

export function marksSuccess(conf: Configuration): boolean {
  return conf.boolean("mapreduce.fileoutputcommitter.marksuccessfuljobs", true);
}
