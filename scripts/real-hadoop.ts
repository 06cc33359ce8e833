// Installs Apache Hadoop's local runner from Maven, as the model for differential tests and a benchmark peer.
// Run directly, it prints the path of the `hadoop` command.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { HADOOP_VERSION, LOG4J, SetupError, downloadJars, installOnce } from "./downloads.ts";

export { HADOOP_VERSION };

export type RealHadoop = { kind: "ready"; path: string } | { kind: "absent"; reason: string };

// The shaded client jars hold the whole local runner, so the full distribution is not needed.
const JARS = [
  `org.apache.hadoop:hadoop-streaming:${HADOOP_VERSION}`,
  `org.apache.hadoop:hadoop-client-api:${HADOOP_VERSION}`,
  `org.apache.hadoop:hadoop-client-runtime:${HADOOP_VERSION}`,
  "commons-cli:commons-cli:1.9.0",
  "org.slf4j:slf4j-reload4j:1.7.36",
];

/** The default options suit the tiny jobs of tests. The benchmark gives its own. */
const LAUNCHER = `#!/bin/sh
home=$(dirname "$0")/..
case $1 in
  jar) main=org.apache.hadoop.streaming.HadoopStreaming; shift 2 ;;
  streaming) main=org.apache.hadoop.streaming.HadoopStreaming; shift ;;
  fs | dfs) main=org.apache.hadoop.fs.FsShell; shift ;;
  *) echo "usage: hadoop jar ANY.jar ARGS | streaming ARGS | fs ARGS" >&2; exit 1 ;;
esac
exec java \${HADOOP_OPTS:--XX:TieredStopAtLevel=1 -XX:+UseSerialGC} -cp "$home/conf:$home/lib/*" "$main" "$@"
`;

/** Finds real Hadoop, downloading it on first use. Safe to call from several processes at once. */
export function realHadoop(): RealHadoop {
  if (spawnSync("java", ["-version"]).status !== 0) return { kind: "absent", reason: "no java on PATH" };
  try {
    return { kind: "ready", path: join(installOnce("hadoop", install), "bin", "hadoop") };
  } catch (cause) {
    if (cause instanceof SetupError) return { kind: "absent", reason: cause.message };
    throw cause;
  }
}

function install(home: string): void {
  downloadJars(home, JARS);
  mkdirSync(join(home, "conf"));
  mkdirSync(join(home, "bin"));
  writeFileSync(join(home, "conf", "log4j.properties"), LOG4J);
  // FsShell refuses to start without this file.
  writeFileSync(join(home, "conf", "core-site.xml"), "<configuration/>\n");
  writeFileSync(join(home, "bin", "hadoop"), LAUNCHER, { mode: 0o755 });
}

const entry = process.argv[1];
if (entry !== undefined && existsSync(entry) && realpathSync(entry) === fileURLToPath(import.meta.url)) {
  const hadoop = realHadoop();
  if (hadoop.kind === "ready") {
    console.log(hadoop.path);
  } else {
    process.stderr.write(`Real Hadoop is absent: ${hadoop.reason}\n`);
    process.exitCode = 1;
  }
}
