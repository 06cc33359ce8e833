// Tells the user's own Hadoop from Howdah's stand-in.
import { existsSync, realpathSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { ancestors, canRun } from "../base/files.ts";
import { HOME_MARKER } from "./home.ts";

/** Java reads its arguments, and prints names, in the locale's encoding. */
export const JAVA_LOCALE = { LC_ALL: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8" };

export function isStandIn(path: string): boolean {
  return existsSync(path) && ancestors(realpathSync(path)).some((up) => existsSync(join(up, HOME_MARKER)));
}

/** The command that the user `named`, by path or by name, or else the one in HADOOP_HOME or on PATH. */
export function findRealHadoop(named?: string): string | undefined {
  const { HADOOP_HOME, PATH = "" } = process.env;
  const onPath = PATH.split(delimiter).map((folder) => resolve(folder, named || "hadoop"));
  const inHome = HADOOP_HOME && !named ? [resolve(HADOOP_HOME, "bin/hadoop")] : [];
  const candidates = named?.includes("/") ? [resolve(named)] : [...inHome, ...onPath];
  return candidates.find((path) => canRun(path) && !isStandIn(path));
}
