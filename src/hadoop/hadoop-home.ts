// A folder that looks, to scripts and clients, like an installation of Hadoop.
import { existsSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { makeFolders, removeTree } from "../base/files.ts";
import { shellQuote } from "../base/shell-quote.ts";
import { HOME_MARKER, howdahHome, userHome } from "../config/home.ts";
import type { Mode } from "../storage/mode.ts";

export const HADOOP_VERSION = "3.4.2";
export const TOOLS = ["hadoop", "hdfs", "mapred", "yarn"];
export { HOME_MARKER };

/** One in each place, since scripts find the jar with a glob and take only one word. */
const JARS = [
  "contrib/streaming/hadoop-streaming-1.2.1.jar",
  `share/hadoop/tools/lib/hadoop-streaming-${HADOOP_VERSION}.jar`,
];
export const STREAMING_JAR = JARS[1]!;

/** Driver scripts call these. Real ones, further along PATH, would stop a real cluster. */
function daemonScripts(): string[] {
  const services = ["all", "balancer", "dfs", "mapred", "secure-dns", "yarn"];
  return [
    ...services.flatMap((service) => [`start-${service}.sh`, `stop-${service}.sh`]),
    ...["hadoop", "yarn"].flatMap((tool) => [`${tool}-daemon.sh`, `${tool}-daemons.sh`]),
    "mr-jobhistory-daemon.sh",
  ];
}

/** A zip archive with nothing in it. */
const PLACEHOLDER_JAR = Buffer.concat([Buffer.from("PK\x05\x06"), Buffer.alloc(18)]);

function launcher(mode: Mode = "standalone"): string {
  const words = [process.execPath, join(import.meta.dirname, "cli.cjs"), "hadoop"];
  return [...words, ...(mode === "trial" ? [] : [`--${mode}`])].map(shellQuote).join(" ");
}

/**
 * Without a mode, it is only for the tasks of a job outside the stand-in. `home` is the HOWDAH_HOME for a
 * caller that passes on an environment without one.
 */
export function writeHadoopHome(folder: string, mode: Mode | undefined, home?: string): void {
  const write = (name: string, content: string | Buffer, permissions = 0o644): void => {
    makeFolders(dirname(join(folder, name)));
    writeFileSync(join(folder, name), content, { mode: permissions });
  };
  write(HOME_MARKER, "");
  const setHome = home ? `[ -n "$HOWDAH_HOME" ] || export HOWDAH_HOME=${shellQuote(home)}\n` : "";
  for (const tool of TOOLS)
    write(`bin/${tool}`, `#!/bin/sh\n${setHome}exec ${launcher(mode)} ${tool} "$@"\n`, 0o755);
  for (const jar of JARS) write(jar, PLACEHOLDER_JAR);
  makeFolders(join(folder, "etc/hadoop"));
  if (!mode) return;
  for (const name of daemonScripts()) {
    const script = `#!/bin/sh\necho "${name} did nothing: Howdah has no daemons." >&2\n`;
    // Hadoop 1 kept them in bin, which is also what is on PATH.
    for (const path of [`bin/${name}`, `sbin/${name}`]) {
      if (mode === "cluster") rmSync(join(folder, path), { force: true });
      else write(path, script, 0o755);
    }
  }
}

/** The one that Howdah keeps for this install and mode. Absent if it cannot be written. */
export function keptHadoopHome(mode: Mode | undefined): string | undefined {
  const home = howdahHome();
  // FNV-1a: loading node:crypto would cost more than all the rest of this.
  const hash = Buffer.from(launcher(mode) + home).reduce(
    (sum, byte) => Math.imul(sum ^ byte, 0x01000193),
    0x811c9dc5,
  );
  // Scripts rarely quote $HADOOP_HOME, and the data folder of macOS has a space in its path.
  const roots = /\s/.test(home) ? [join(userHome(), ".cache/howdah"), home] : [home];
  const name = `hadoop-v2/${mode ?? "tasks"}-${(hash >>> 0).toString(16)}`;
  return roots
    .map((root) => join(root, name))
    .find((folder) => existsSync(folder) || tryToWrite(folder, mode, home));
}

function tryToWrite(folder: string, mode: Mode | undefined, home: string): boolean {
  let draft: string | undefined;
  try {
    makeFolders(dirname(folder), 0o700);
    draft = mkdtempSync(`${folder}.`);
    writeHadoopHome(draft, mode, home);
    renameSync(draft, folder);
  } catch {
    if (draft) removeTree(draft);
  }
  return existsSync(folder);
}

/** The variables that make scripts and clients find the stand-in, ahead of any real Hadoop. */
export function hadoopVariables(folder: string): Record<string, string> {
  const homes = ["HOME", "PREFIX", "INSTALL", "COMMON_HOME", "HDFS_HOME", "MAPRED_HOME", "YARN_HOME"];
  return {
    ...Object.fromEntries(homes.map((name) => [`HADOOP_${name}`, folder])),
    PATH: [join(folder, "bin"), process.env.PATH].filter(Boolean).join(delimiter),
  };
}

/** Lets tasks call `hadoop fs`. Outside the stand-in, a real `hadoop` on PATH keeps its place. */
export function offerHadoopToTasks(mode: Mode | undefined): void {
  const folder = keptHadoopHome(mode);
  if (!folder) return;
  if (mode) Object.assign(process.env, hadoopVariables(folder));
  else process.env.PATH = [process.env.PATH, join(folder, "bin")].filter(Boolean).join(delimiter);
}
