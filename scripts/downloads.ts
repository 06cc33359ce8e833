// What the real Hadoop installs share: the cache folder, Maven and the log format.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const HADOOP_VERSION = "3.4.2";

export const LOG4J = `hadoop.root.logger=INFO,console
log4j.rootLogger=\${hadoop.root.logger}
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d{ISO8601} %p %c{2}: %m%n
# The Maven jars never hold the native library, so every command would warn about it.
log4j.logger.org.apache.hadoop.util.NativeCodeLoader=ERROR
`;

/** A failure whose message is all that the reader needs. */
export class SetupError extends Error {}

/** Links are resolved, so that checkouts which share one cache agree on its paths. */
export function cachePath(...names: string[]): string {
  const cache = join(import.meta.dirname, "../.cache");
  mkdirSync(cache, { recursive: true });
  return join(realpathSync(cache), ...names);
}

/** Returns a folder of the cache. It appears whole, so a broken download is never reused, and callers may race. */
export function installOnce(name: string, fill: (folder: string) => void): string {
  const folder = cachePath(name);
  if (existsSync(folder)) return folder;
  const staging = mkdtempSync(`${folder}-`);
  try {
    fill(staging);
    renameSync(staging, folder);
  } catch (cause) {
    const anotherProcessWon = existsSync(folder);
    if (!anotherProcessWon) throw cause;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
  return folder;
}

/** Runs a program to its end, and returns all that it printed. */
export function runTool(program: string, args: string[], cwd?: string): string {
  const result = spawnSync(program, args, { cwd, encoding: "utf8", maxBuffer: Infinity });
  if (result.error) throw new SetupError(`no ${program} on PATH`);
  const output = result.stdout + result.stderr;
  if (result.status !== 0) throw new SetupError(`${program} failed: ${output.trim().slice(-2000)}`);
  return output;
}

/** Puts the `group:artifact:version` jars, and all that they need, into `folder`/lib. */
export function downloadJars(folder: string, coordinates: string[]): void {
  const dependencies = coordinates.map((coordinate) => {
    const [group, artifact, version] = coordinate.split(":");
    return `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version></dependency>`;
  });
  writeFileSync(
    join(folder, "pom.xml"),
    `<project xmlns="http://maven.apache.org/POM/4.0.0">
<modelVersion>4.0.0</modelVersion><groupId>howdah</groupId><artifactId>real-hadoop</artifactId><version>0</version>
<dependencies>
${dependencies.join("\n")}
</dependencies>
</project>
`,
  );
  runTool("mvn", ["-B", "-q", "dependency:copy-dependencies", "-DoutputDirectory=lib"], folder);
}
