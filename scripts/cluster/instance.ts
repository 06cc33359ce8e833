// One named cluster: its folder, and the environment of commands that use it.
import { delimiter, join } from "node:path";
import { HADOOP_VERSION, SetupError, cachePath } from "../downloads.ts";
import * as addresses from "./addresses.ts";

export const SERVICES = ["hdfs", "yarn", "s3"] as const;
export type Service = (typeof SERVICES)[number];

export interface Instance {
  /** Holds hadoop/ (HADOOP_HOME), data/ and logs/. */
  readonly folder: string;
  readonly services: readonly Service[];
  /** Absent in a cluster of S3 alone. */
  readonly jvm?: Jvm;
}

export interface Jvm {
  readonly home: string;
  readonly jars: string;
  /** For every JVM: daemons, clients and containers. */
  readonly options: readonly string[];
}

export function instanceFolder(name: string): string {
  if (!/^\w[\w-]*$/.test(name)) {
    throw new SetupError(`a cluster's name is made of letters, digits, "_" and "-", unlike "${name}"`);
  }
  return cachePath("clusters", name);
}

export const hadoopHome = (folder: string): string => join(folder, "hadoop");
export const confFolder = (folder: string): string => join(hadoopHome(folder), "etc/hadoop");
export const toolJar = (folder: string, tool: string): string =>
  join(hadoopHome(folder), `share/hadoop/tools/lib/hadoop-${tool}-${HADOOP_VERSION}.jar`);

/** The caller's environment, less anything that could name another cluster, a real account or a proxy. */
export function environment({ folder, services, jvm }: Instance): NodeJS.ProcessEnv {
  const foreign = /^(AWS|HADOOP|HDFS|YARN|MAPRED)_|_proxy$|^CLASSPATH$/i;
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !foreign.test(name))),
    HOWDAH_CLUSTER_SERVICES: services.join(","),
    HOWDAH_CLUSTER_LOGS: join(folder, "logs"),
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_CONFIG_FILE: "/dev/null",
    AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
    ...(jvm && {
      JAVA_HOME: jvm.home,
      HADOOP_HOME: hadoopHome(folder),
      HADOOP_CONF_DIR: confFolder(folder),
      PATH: [join(hadoopHome(folder), "bin"), process.env.PATH].join(delimiter),
      HOWDAH_CLUSTER_HDFS: addresses.HDFS_URI,
      HOWDAH_CLUSTER_WEBHDFS: addresses.WEBHDFS_URL,
      HOWDAH_CLUSTER_STREAMING_JAR: toolJar(folder, "streaming"),
    }),
    ...(services.includes("s3") && {
      AWS_ENDPOINT_URL: addresses.S3_URL,
      AWS_REGION: "us-east-1",
      AWS_ACCESS_KEY_ID: addresses.S3_ACCESS_KEY,
      AWS_SECRET_ACCESS_KEY: addresses.S3_SECRET_KEY,
    }),
  };
}
