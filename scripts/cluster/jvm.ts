// A job starts a JVM for its client, its master and each task, and most of their time goes to loading classes.
// So one job is run once to learn which classes they load, and all later JVMs map those from an archive.
import { existsSync, readFileSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SetupError, runTool } from "../downloads.ts";
import { findJava, hadoopJars } from "./install.ts";
import { type Jvm, instanceFolder } from "./instance.ts";
import { exec, start, stop } from "./lifecycle.ts";

const SHORT_LIVED = [
  "-XX:TieredStopAtLevel=1",
  "-XX:+UseSerialGC",
  "-XX:-UsePerfData",
  "-Xms64m",
  "-Djava.net.preferIPv4Stack=true",
];

const TRAINING_JOB = `echo a | hadoop fs -put - /in &&
  hadoop jar "$HOWDAH_CLUSTER_STREAMING_JAR" -input /in -output /out -mapper cat -reducer cat`;

async function buildArchive(jvm: Jvm, archive: string): Promise<void> {
  process.stderr.write("Running a first job to build Java's class archive\n");
  const folder = instanceFolder(`training-${process.pid}`);
  const logs = join(folder, "logs");
  // A shell expands these options. Process ids would not do as names: they repeat across namespaces.
  const options = [...jvm.options, `-XX:DumpLoadedClassList=${logs}/$(date +%s%N).classes`];
  try {
    await start({ folder, services: ["hdfs", "yarn"], jvm: { ...jvm, options } }, "command");
    const status = await exec(folder, ["sh", "-c", `(${TRAINING_JOB}) 2>"$0"`, join(logs, "job.log")]);
    if (status !== 0) throw new SetupError(`the first job failed: see ${logs}`);
  } finally {
    await stop(folder);
  }
  // A killed JVM may leave half a line at the end of its list.
  const classes = readdirSync(logs)
    .filter((name) => name.endsWith(".classes"))
    .flatMap((name) => readFileSync(join(logs, name), "utf8").split("\n").slice(0, -1))
    .filter((line) => /^([\w$/]+$|@lambda)/.test(line));
  writeFileSync(join(folder, "classes"), `${[...new Set(classes)].join("\n")}\n`);
  const dump = ["-Xshare:dump", "-XX:SharedClassListFile=classes", "-XX:SharedArchiveFile=classes.jsa"];
  runTool(join(jvm.home, "bin/java"), [...dump, "-XX:+UseSerialGC", "-cp", `${jvm.jars}/*`], folder);
  renameSync(join(folder, "classes.jsa"), archive);
  rmSync(folder, { recursive: true });
}

/** Installs Hadoop if need be. Only YARN starts enough JVMs to repay building the archive. */
export async function prepareJvm(withYarn: boolean): Promise<Jvm> {
  const { home, classArchive } = findJava();
  const plain = { home, jars: hadoopJars(), options: SHORT_LIVED };
  if (withYarn && !existsSync(classArchive)) await buildArchive(plain, classArchive);
  if (!existsSync(classArchive)) return plain;
  return { ...plain, options: [...SHORT_LIVED, `-XX:SharedArchiveFile=${classArchive}`] };
}
