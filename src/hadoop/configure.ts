import { existsSync } from "node:fs";
import { join } from "node:path";
import { Configuration } from "../config/configuration.ts";
import { looksSecret } from "../config/secrets.ts";
import { setStoreSettings } from "../config/store-settings.ts";
import { EMBEDDED, setDefaultFileSystems } from "../storage/location.ts";
import { type Mode, isSealed } from "../storage/mode.ts";
import type { OptionTable, Options } from "./options.ts";

const SITE_FILES = ["core-site.xml", "hdfs-site.xml", "mapred-site.xml", "yarn-site.xml"];
const DEFAULT_FS = "fs.defaultFS";
const SCRATCH_FOLDERS = "mapreduce.cluster.local.dir";
const DISK = "file:///";

/** Hadoop's generic options that make up a configuration. */
export const CONFIGURATION_OPTIONS = {
  "-D": { value: "NAME=VALUE", help: "Sets a property, under its old or its current name" },
  "-conf": { value: "FILE", help: "Reads properties from one of Hadoop's XML files" },
  "-fs": { value: "URI", help: "Sets fs.defaultFS. local means the disk" },
  "-jt": { value: "HOST:PORT" },
} as const satisfies OptionTable<string>;

export interface ConfigurationRequest {
  /** What `-conf` named, in order. */
  readonly files?: readonly string[];
  /** What `-D` set, in order. */
  readonly pairs?: readonly (readonly [name: string, value: string])[];
  /** Given by the stand-in, where a plain path need not be the disk. */
  readonly mode?: Mode;
}

/** Reads the site files, then `files`, then `pairs`, and points this process's paths as the result says. */
export async function configure({
  files = [],
  pairs = [],
  mode,
}: ConfigurationRequest): Promise<Configuration> {
  const conf = new Configuration();
  const { HADOOP_CONF_DIR, HADOOP_HOME } = process.env;
  const folder = HADOOP_CONF_DIR || (HADOOP_HOME && join(HADOOP_HOME, "etc/hadoop"));
  const siteFiles = folder ? SITE_FILES.map((name) => join(folder, name)).filter(existsSync) : [];
  for (const file of siteFiles) await load(conf, file);
  // A site file names the scratch folders of a cluster's nodes, which this machine may not have.
  const scratch = conf.get(SCRATCH_FOLDERS)?.split(",")[0]!.trim();
  if (scratch && !existsSync(scratch)) conf.set(SCRATCH_FOLDERS, "");
  const inheritedFrom = conf.sourceOf(DEFAULT_FS);
  for (const file of files) await load(conf, file.replace(/^file:(\/\/)?/, ""));
  for (const [name, value] of pairs) conf.set(name, value, "-D");

  const named = conf.get(DEFAULT_FS)?.trim();
  // Hadoop 1 wrote the disk as `local`, and a NameNode with no scheme.
  const uri = named === "local" ? DISK : named?.includes("/") === false ? `hdfs://${named}` : named;
  const isOwn = conf.sourceOf(DEFAULT_FS) !== inheritedFrom;
  // A trial run heeds a file system that its own command names, but not one that it inherits.
  const chosen = isOwn || !isSealed() ? uri : undefined;
  const plain = mode === undefined || mode === "standalone" ? DISK : chosen;
  setDefaultFileSystems({ plain: plain ?? `${EMBEDDED}/`, cluster: chosen });
  setStoreSettings(conf);
  return conf;
}

async function load(conf: Configuration, path: string): Promise<void> {
  const { readProperties } = await import("../config/xml.ts");
  for (const property of await readProperties(path)) conf.setFromFile(property);
}

/** `configure`, from parsed options. */
export function configureFrom(
  options: Options<keyof typeof CONFIGURATION_OPTIONS>,
  warn: (text: string) => void,
  mode?: Mode,
): Promise<Configuration> {
  const fileSystem = options
    .all("-fs")
    .slice(0, 1)
    .map((uri) => [DEFAULT_FS, uri] as const);
  return configure({
    files: options.all("-conf"),
    pairs: [...fileSystem, ...pairsOf(options, "-D", warn)],
    mode,
  });
}

export function pairsOf<Name extends string>(
  options: Options<Name>,
  name: Name,
  warn: (text: string) => void,
): [string, string][] {
  return options.all(name).flatMap((text): [string, string][] => {
    const at = text.indexOf("=");
    if (at > 0) return [[text.slice(0, at), text.slice(at + 1)]];
    // A space in place of the equals sign may have left a secret in it.
    warn(
      `${name} ${looksSecret(text) ? text.split(/[\s:]/)[0] : text} has no effect: it must be NAME=VALUE.`,
    );
    return [];
  });
}

/** Splits off the generic options that lead a command such as `fs -D a=b -ls`. */
export function splitGenericOptions(args: readonly string[]): [generic: string[], rest: string[]] {
  let at = 0;
  while (at < args.length) {
    if (Object.hasOwn(CONFIGURATION_OPTIONS, args[at]!)) at += 2;
    else if (args[at]!.startsWith("-D")) at++;
    else break;
  }
  return [args.slice(0, at), args.slice(at)];
}
