// Finds the user's own Hadoop: its command, its Streaming jar and its site files.
import { spawnSync } from "node:child_process";
import { constants, existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { submissionError } from "../../base/errors.ts";
import { ancestors, isPermitted } from "../../base/files.ts";
import { JAVA_LOCALE, findRealHadoop, isStandIn } from "../../config/real-hadoop.ts";
import { STORE_SETTINGS_VARIABLE } from "../../config/store-settings.ts";

const STREAMING_JAR = /^hadoop-streaming(-\d[\w.-]*)?(?<!-sources|-tests|-javadoc)\.jar$/;
/** Below a home folder: Apache's layout, then that of the packages of EMR, Dataproc and Cloudera. */
const JAR_FOLDERS = ["share/hadoop/tools/lib", "../hadoop-mapreduce", "lib", "."];
const CLASSPATH_TIME_LIMIT_MS = 60_000;

export interface ClientRequest {
  readonly command?: string;
  readonly streamingJar?: string;
}

export interface Client {
  readonly command: string;
  readonly streamingJar: string;
  /** Holds the site files. */
  readonly confFolder?: string;
  readonly environment: NodeJS.ProcessEnv;
}

export function findClient(request: ClientRequest): Client {
  const searchPath = (process.env.PATH ?? "").split(delimiter).filter((folder) => !isStandIn(folder));
  const environment: NodeJS.ProcessEnv = {
    ...Object.fromEntries(
      Object.entries(process.env).filter(
        ([name, value]) => !(name.startsWith("HADOOP_") && isStandIn(value!)),
      ),
    ),
    // It may hold secrets, and Hadoop's local runner hands its variables to tasks.
    [STORE_SETTINGS_VARIABLE]: undefined,
    PATH: searchPath.join(delimiter),
    // Progress and ids are read from the log.
    HADOOP_ROOT_LOGGER: "INFO,console",
    ...JAVA_LOCALE,
  };
  const { HADOOP_HOME, HADOOP_MAPRED_HOME, HADOOP_CONF_DIR } = environment;
  const named = request.command;
  const command = findRealHadoop(named);
  if (!command) {
    throw submissionError(
      named
        ? `${named} is not a Hadoop client: it is missing, cannot be run, or is Howdah's own stand-in.`
        : "--runner hadoop needs Hadoop's own client, and there is none in HADOOP_HOME or on PATH.",
      "Set HADOOP_HOME, or name the command: --hadoop /path/to/bin/hadoop",
    );
  }

  const ownHome = dirname(dirname(realpathSync(command)));
  const homes = [ownHome, HADOOP_MAPRED_HOME, HADOOP_HOME].filter((home) => home !== undefined);
  let listed: string[] | undefined;
  /** Packages install a wrapper far from the rest, and only it knows where that is. */
  const classPath = (): string[] => (listed ??= askClassPath(command, environment));
  const holdsSiteFiles = (folder: string): boolean => existsSync(join(folder, "core-site.xml"));
  const confFolder = HADOOP_CONF_DIR ? resolve(HADOOP_CONF_DIR) : classPath().find(holdsSiteFiles);
  const streamingJar = request.streamingJar
    ? resolve(request.streamingJar)
    : (findJar(homes) ?? findJar(classPath().flatMap((folder) => ancestors(folder).slice(0, 4))));
  if (!streamingJar || !existsSync(streamingJar) || isStandIn(streamingJar)) {
    throw submissionError(
      streamingJar
        ? `${streamingJar} is not Hadoop's Streaming jar: it is missing, or is Howdah's own stand-in.`
        : `Hadoop's Streaming jar was not found near ${command}.`,
      "Name it: --streaming-jar /path/to/hadoop-streaming.jar",
    );
  }
  // The client runs in a folder of its own, where relative paths would lead nowhere.
  if (HADOOP_CONF_DIR) environment.HADOOP_CONF_DIR = confFolder;
  if (HADOOP_HOME) environment.HADOOP_HOME = resolve(HADOOP_HOME);
  return { command, streamingJar, confFolder, environment };
}

function askClassPath(command: string, env: NodeJS.ProcessEnv): string[] {
  const { status, stdout } = spawnSync(command, ["classpath"], {
    env,
    encoding: "utf8",
    timeout: CLASSPATH_TIME_LIMIT_MS,
  });
  const entries = status === 0 ? stdout.trim().split(delimiter).filter(Boolean) : [];
  return entries.map((entry) => resolve(entry.replace(/\*$/, "")));
}

function findJar(homes: readonly string[]): string | undefined {
  return homes
    .flatMap((home) => JAR_FOLDERS.map((folder) => resolve(home, folder)))
    .filter(
      (folder) => existsSync(folder) && statSync(folder).isDirectory() && isPermitted(folder, constants.R_OK),
    )
    .flatMap((folder) =>
      readdirSync(folder).flatMap((name) => (STREAMING_JAR.test(name) ? join(folder, name) : [])),
    )
    .at(0);
}
