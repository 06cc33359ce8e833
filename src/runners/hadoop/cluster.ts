// What the client's site files say of the cluster.
import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { submissionError, usageError } from "../../base/errors.ts";
import { Configuration } from "../../config/configuration.ts";
import { setStoreSettings, storeSettings } from "../../config/store-settings.ts";
import { readProperties } from "../../config/xml.ts";
import type { Plan } from "../../plan/plan.ts";
import {
  homePath,
  isEmbedded,
  isLocal,
  resolveLocalFirst,
  resolveLocation,
  rootOf,
  setDefaultFileSystems,
  workingLocation,
} from "../../storage/location.ts";
import type { Location } from "../../storage/storage.ts";
import type { Client } from "./client.ts";

const SITE_FILES = ["core-site.xml", "hdfs-site.xml", "mapred-site.xml", "yarn-site.xml"];
const FRAMEWORK = "mapreduce.framework.name";

export interface Cluster {
  readonly client: Client;
  readonly site: Configuration;
  /** The client reads these itself, so their properties are not passed on. */
  readonly siteFiles: readonly string[];
  /** Each command stages its files in a folder of its own below this one. */
  readonly stagingRoot: Location;
}

/** From here on, `hdfs:///` in this process is the client's own HDFS. */
export async function openCluster(client: Client, staging: string | undefined): Promise<Cluster> {
  const { confFolder } = client;
  const siteFiles = confFolder ? SITE_FILES.map((name) => join(confFolder, name)).filter(existsSync) : [];
  const site = new Configuration();
  for (const file of siteFiles) for (const property of await readProperties(file)) site.setFromFile(property);
  // Without HADOOP_CONF_DIR, the stores have not seen these files yet.
  const [merged, own] = [site.copy(), storeSettings()];
  merged.set("howdah.hdfs.command", client.command);
  for (const name of own.names()) merged.set(name, own.get(name)!);
  setStoreSettings(merged);
  if (isEmbedded(resolveLocation("hdfs:///")))
    setDefaultFileSystems({
      plain: `${rootOf(workingLocation())}/`,
      cluster: site.get("fs.defaultFS")?.trim(),
    });

  const home = resolveLocation(`hdfs://${homePath()}`);
  const stagingRoot = isEmbedded(home)
    ? resolveLocalFirst(staging ?? tmpdir())
    : resolveLocation(staging ?? ".howdah", home);
  if (isEmbedded(stagingRoot))
    throw usageError(
      `--staging is ${staging}, but no site file names an HDFS.`,
      "Name the NameNode in the URI.",
    );
  if (!staging && isLocal(stagingRoot) && site.get(FRAMEWORK)?.trim() === "yarn") {
    throw submissionError(
      "The cluster's default file system is not HDFS, so Howdah cannot tell where to put the job's files.",
      "Name a folder that every node can reach: --staging URI",
    );
  }
  return { client, site, siteFiles, stagingRoot };
}

/** Where a plan will run, for the user to see before it does. */
export function describeCluster({ client, site, stagingRoot }: Cluster, { settings }: Plan): string[] {
  const get = (name: string): string | undefined =>
    (settings.find((setting) => setting.name === name)?.value ?? site.get(name))?.trim();
  const ids = get("yarn.resourcemanager.ha.rm-ids")?.split(",") ?? [""];
  const managers = ids.flatMap((id) => {
    const suffix = id && `.${id.trim()}`;
    return (
      get(`yarn.resourcemanager.address${suffix}`) ?? get(`yarn.resourcemanager.hostname${suffix}`) ?? []
    );
  });
  const runner =
    get(FRAMEWORK) === "yarn"
      ? `YARN at ${managers.join(", ") || "this machine"}`
      : `Hadoop's local runner on this machine, since no site file sets ${FRAMEWORK} to yarn`;
  return [
    `Client: ${client.command}, with ${client.streamingJar}`,
    `Cluster: ${runner}; staging in ${stagingRoot}`,
  ];
}

/** The name under which the cluster reads a file where it lies. Absent if the file must be copied there. */
export function nameOnCluster({ site, stagingRoot }: Cluster, location: Location): Location | undefined {
  if (isLocal(location)) return isLocal(stagingRoot) ? location : undefined;
  if (isEmbedded(location)) return undefined;
  if (!/^s3[an]?:/.test(location)) return location;
  // Hadoop reads S3 only where it has been set up to. EMR does so under the scheme s3.
  const isSetUp = (scheme: string): boolean => site.names().some((name) => name.startsWith(`fs.${scheme}.`));
  const scheme = [location.split(":")[0]!, "s3a", "s3"].find(isSetUp);
  return scheme && location.replace(/^\w+/, scheme);
}
