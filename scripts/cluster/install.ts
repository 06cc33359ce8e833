// The cluster's programs, downloaded on first use.
import { createHash } from "node:crypto";
import { join } from "node:path";
import { HADOOP_VERSION, SetupError, cachePath, downloadJars, installOnce, runTool } from "../downloads.ts";

const SEAWEEDFS_VERSION = "4.18";
const HADOOP_FOLDER = `hadoop-cluster-${HADOOP_VERSION}`;

// All are listed, because the modules declare one another as `provided`, which Maven does not follow.
const MODULES = [
  "common",
  "hdfs",
  "hdfs-client",
  "yarn-client",
  "yarn-server-resourcemanager",
  "yarn-server-nodemanager",
  "yarn-server-timelineservice",
  "mapreduce-client-core",
  "mapreduce-client-jobclient",
  "mapreduce-client-app",
  "mapreduce-client-shuffle",
  "mapreduce-client-hs",
  "streaming",
  "distcp",
];

/** The folder that holds every jar of Hadoop. */
export function hadoopJars(): string {
  const folder = installOnce(HADOOP_FOLDER, (staging) => {
    process.stderr.write(`Downloading Hadoop ${HADOOP_VERSION} with Maven\n`);
    downloadJars(
      staging,
      MODULES.map((name) => `org.apache.hadoop:hadoop-${name}:${HADOOP_VERSION}`),
    );
  });
  return join(folder, "lib");
}

/** The folder that holds `weed`. */
export function seaweedPrograms(): string {
  const folder = installOnce(`seaweedfs-${SEAWEEDFS_VERSION}`, (staging) => {
    process.stderr.write(`Downloading SeaweedFS ${SEAWEEDFS_VERSION} with micromamba\n`);
    const spec = `seaweedfs=${SEAWEEDFS_VERSION}`;
    runTool("micromamba", ["create", "-qy", "-p", join(staging, "env"), "-c", "conda-forge", spec]);
  });
  return join(folder, "env/bin");
}

export interface Java {
  readonly home: string;
  /** Where this Java's archive of Hadoop's classes belongs. It may not have been made yet. */
  readonly classArchive: string;
}

/** The `java` on PATH. */
export function findJava(): Java {
  const settings = runTool("java", ["-XshowSettings:properties", "-version"]);
  const property = (name: string) => new RegExp(`^ +${name} = (.*)`, "m").exec(settings)?.[1] ?? "";
  const version = property("java.runtime.version");
  if (property("java.specification.version") !== "17") {
    throw new SetupError(`the test cluster needs Java 17 first on PATH, and found ${version}`);
  }
  const home = property("java.home");
  const build = createHash("sha256").update(`${home} ${version}`).digest("hex").slice(0, 12);
  return { home, classArchive: cachePath(HADOOP_FOLDER, `classes-${build}.jsa`) };
}
