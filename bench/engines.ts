// Howdah and its peers: how each is found, installed if need be, and started.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { HADOOP_VERSION, realHadoop } from "../scripts/real-hadoop.ts";

export interface ReadyEngine {
  readonly kind: "ready";
  readonly version: string;
  /** A workload's arguments follow these words. */
  readonly command: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  /** A yardstick that does no job, so it has no output to check. */
  readonly writesNothing?: boolean;
}
export type Engine = ReadyEngine | { readonly kind: "absent"; readonly reason: string };

const ROOT = fileURLToPath(new URL("..", import.meta.url));

export const ENGINES = { howdah, "one-worker": howdah, shell, duckdb, hadoop, spark, node } satisfies Record<
  string,
  () => Engine
>;
export type EngineName = keyof typeof ENGINES;

function howdah(): Engine {
  return {
    kind: "ready",
    version: `${firstLine("git", "-C", ROOT, "describe", "--always", "--dirty") ?? "unknown commit"} on Node ${process.version}`,
    command: [process.execPath, join(ROOT, "dist", "cli.cjs")],
  };
}

function shell(): Engine {
  const sort = firstLine("sort", "--parallel=2", "--version");
  if (sort === undefined) return { kind: "absent", reason: "no sort with --parallel on PATH" };
  const mawk = firstLine("mawk", "-W", "version");
  if (mawk === undefined) return { kind: "absent", reason: "no mawk on PATH" };
  return { kind: "ready", version: `${sort}, ${mawk}`, command: ["bash", "-o", "pipefail", "-c"] };
}

/** A peer's own PyPI package, in a virtual environment, which keeps it out of `npm install`. */
function fromPyPi(folder: string, name: string, program: string): Engine {
  const venv = join(ROOT, ".cache", folder);
  const python = join(venv, "bin", "python");
  const installed = (): string | undefined =>
    firstLine(python, "-c", `import ${name}; print(${name}.__version__)`);
  const failure =
    installed() === undefined
      ? (failureOf("python3", "-m", "venv", venv) ?? failureOf(python, "-m", "pip", "install", name))
      : undefined;
  const version = installed();
  if (version === undefined) return { kind: "absent", reason: failure ?? "its Python package does not load" };
  return { kind: "ready", version, command: [python, "-c", program] };
}

function duckdb(): Engine {
  return fromPyPi("duckdb", "duckdb", "import duckdb, sys; duckdb.execute(sys.argv[1])");
}

/** Spark SQL in local mode. Its argument is a query that gives one column of lines. */
function spark(): Engine {
  if (firstLine("java", "--version") === undefined) return { kind: "absent", reason: "no java on PATH" };
  const program = `
import os, sys
os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_DIRS=os.environ["TMPDIR"],
                  SPARK_HOME=os.path.dirname(__import__("pyspark").__file__))
from pyspark.sql import SparkSession
settings = {"spark.driver.memory": "4g", "spark.sql.shuffle.partitions": "4", "spark.ui.enabled": "false"}
SparkSession.builder.master("local[2]").config(map=settings).getOrCreate().sql(sys.argv[1]).write.text("out")`;
  return fromPyPi("spark", "pyspark", program);
}

function hadoop(): Engine {
  const found = realHadoop();
  if (found.kind === "absent") return found;
  const settings = [
    "mapreduce.local.map.tasks.maximum=2",
    "mapreduce.local.reduce.tasks.maximum=2",
    "mapreduce.task.io.sort.mb=400",
    // Hadoop expands this itself. It puts the spills on the disk that the other engines use.
    "hadoop.tmp.dir=${env.TMPDIR}",
  ];
  return {
    kind: "ready",
    version: `${HADOOP_VERSION} on ${firstLine("java", "--version") ?? "Java 8"}`,
    command: [found.path, "streaming", ...settings.flatMap((setting) => ["-D", setting])],
    // Room for two sort buffers, and then for a reducer to hold a gigabyte of map output in memory.
    env: { HADOOP_OPTS: "-Xmx3g" },
  };
}

function node(): Engine {
  return { kind: "ready", version: process.version, command: [process.execPath], writesNothing: true };
}

/** The first line that a command prints, or nothing if it fails. */
function firstLine(program: string, ...args: string[]): string | undefined {
  const result = spawnSync(program, args, { encoding: "utf8" });
  return result.status === 0 ? result.stdout.split("\n")[0] : undefined;
}

/** Why a command failed, or nothing if it succeeded. */
function failureOf(program: string, ...args: string[]): string | undefined {
  const result = spawnSync(program, args, { encoding: "utf8" });
  if (result.error) return `no ${program} on PATH`;
  if (result.status === 0) return undefined;
  return `${args[1]} failed: ${(result.stderr.trim() || result.stdout.trim()).split("\n").at(-1)}`;
}
