// Finds the user's own Hadoop: its command, its Streaming jar and its site files.
import { spawnSync } from "node:child_process";
import { accessSync, constants, existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { submissionError } from "../../base/errors.ts";
import { STORE_SETTINGS_VARIABLE } from "../../config/store-settings.ts";
import { HOME_MARKER } from "../../config/home.ts";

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
  const isStandIn = (path: string): boolean =>
    existsSync(path) && ancestors(realpathSync(path)).some((up) => existsSync(join(up, HOME_MARKER)));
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
    // Java reads its arguments, and prints counters' names, in the locale's encoding.
    LC_ALL: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
  };
  const { HADOOP_HOME, HADOOP_MAPRED_HOME, HADOOP_CONF_DIR } = environment;
  const onPath = (name: string): string[] => searchPath.map((folder) => resolve(folder, name));
  const named = request.command;
  const candidates = named
    ? named.includes("/")
      ? [resolve(named)]
      : onPath(named)
    : [...(HADOOP_HOME ? [resolve(HADOOP_HOME, "bin/hadoop")] : []), ...onPath("hadoop")];
  const command = candidates.find((path) => canRun(path) && !isStandIn(path));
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

/** The path itself, then each folder above it. */
function ancestors(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...ancestors(dirname(path))];
}

function canRun(path: string): boolean {
  return isPermitted(path, constants.X_OK) && statSync(path).isFile();
}

function isPermitted(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}
