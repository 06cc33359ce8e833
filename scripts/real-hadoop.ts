// Installs Apache Hadoop's local runner from Maven, as the model for differential tests and a benchmark peer.
// Run directly, it prints the path of the `hadoop` command.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const HADOOP_VERSION = "3.4.2";

export type RealHadoop = { kind: "ready"; path: string } | { kind: "absent"; reason: string };

const HOME = fileURLToPath(new URL("../.cache/hadoop", import.meta.url));

// The shaded client jars hold the whole local runner, so the full distribution is not needed.
const DEPENDENCIES = [
  ["org.apache.hadoop", "hadoop-streaming", HADOOP_VERSION],
  ["org.apache.hadoop", "hadoop-client-api", HADOOP_VERSION],
  ["org.apache.hadoop", "hadoop-client-runtime", HADOOP_VERSION],
  ["commons-cli", "commons-cli", "1.9.0"],
  ["org.slf4j", "slf4j-reload4j", "1.7.36"],
].map(
  ([group, artifact, version]) =>
    `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version></dependency>`,
);

const POM = `<project xmlns="http://maven.apache.org/POM/4.0.0">
<modelVersion>4.0.0</modelVersion><groupId>howdah</groupId><artifactId>real-hadoop</artifactId><version>0</version>
<dependencies>
${DEPENDENCIES.join("\n")}
</dependencies>
</project>
`;

const LOG4J = `log4j.rootLogger=INFO,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d{ISO8601} %p %c{2}: %m%n
# The Maven jars never hold the native library, so every command would warn about it.
log4j.logger.org.apache.hadoop.util.NativeCodeLoader=ERROR
`;

const LAUNCHER = `#!/bin/sh
home=$(dirname "$0")/..
case $1 in
  jar) main=org.apache.hadoop.streaming.HadoopStreaming; shift 2 ;;
  streaming) main=org.apache.hadoop.streaming.HadoopStreaming; shift ;;
  fs | dfs) main=org.apache.hadoop.fs.FsShell; shift ;;
  *) echo "usage: hadoop jar ANY.jar ARGS | streaming ARGS | fs ARGS" >&2; exit 1 ;;
esac
exec java $HADOOP_OPTS -cp "$home/conf:$home/lib/*" "$main" "$@"
`;

/** Finds real Hadoop, downloading it on first use. Safe to call from several processes at once. */
export function realHadoop(): RealHadoop {
  if (spawnSync("java", ["-version"]).status !== 0) return { kind: "absent", reason: "no java on PATH" };
  const path = join(HOME, "bin", "hadoop");
  const reason = existsSync(path) ? undefined : install();
  return reason === undefined ? { kind: "ready", path } : { kind: "absent", reason };
}

/** Returns why it failed, if it did. The folder appears whole, so a broken download is never reused. */
function install(): string | undefined {
  mkdirSync(dirname(HOME), { recursive: true });
  const staging = mkdtempSync(`${HOME}-`);
  try {
    writeFileSync(join(staging, "pom.xml"), POM);
    const maven = spawnSync("mvn", ["-B", "-q", "dependency:copy-dependencies", "-DoutputDirectory=lib"], {
      cwd: staging,
      encoding: "utf8",
    });
    if (maven.error) return "no mvn on PATH";
    if (maven.status !== 0) {
      const cause = /\[ERROR\] (.*)/.exec(maven.stdout)?.[1] ?? maven.stderr.trim().split("\n")[0];
      return `the Maven download failed: ${cause}`;
    }
    mkdirSync(join(staging, "conf"));
    mkdirSync(join(staging, "bin"));
    writeFileSync(join(staging, "conf", "log4j.properties"), LOG4J);
    // FsShell refuses to start without this file.
    writeFileSync(join(staging, "conf", "core-site.xml"), "<configuration/>\n");
    writeFileSync(join(staging, "bin", "hadoop"), LAUNCHER, { mode: 0o755 });
    try {
      renameSync(staging, HOME);
    } catch (cause) {
      const anotherProcessWon = existsSync(join(HOME, "bin", "hadoop"));
      if (!anotherProcessWon) throw cause;
    }
    return undefined;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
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
