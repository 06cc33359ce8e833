import { statSync } from "node:fs";
import { basename } from "node:path";
import { usageError } from "../base/errors.ts";

const STREAMING_CLASS = /^org\.apache\.hadoop\.streaming\.(HadoopStreaming|StreamJob)$/;

/** The Streaming options of `hadoop jar JAR ...`. The jar need not exist, but must not be a Java program. */
export async function streamingArguments([jar, ...rest]: readonly string[]): Promise<string[]> {
  if (jar === undefined || jar.startsWith("-")) {
    throw usageError(
      "hadoop jar needs the name of a jar.",
      "If a variable holds it, check that it is set. Otherwise write: jar hadoop-streaming.jar",
    );
  }
  // A glob may have matched several jars.
  while (
    /streaming.*\.jar$/.test(rest[0] ?? "") ||
    STREAMING_CLASS.test(rest[0] ?? "") ||
    rest[0] === "streamjob"
  )
    rest.shift();
  const takesOptions = rest.length === 0 || /^[-\u2010-\u2015\u2212]/.test(rest[0]!);
  if (takesOptions && (/^hadoop.*streaming/.test(basename(jar)) || !(await holdsOtherJava(jar)))) return rest;
  throw usageError(
    `${jar} is a jar of Java code${takesOptions ? "" : `, asked to run ${rest[0]}`}. Howdah runs only Streaming jobs.`,
    "Run this step on real Hadoop, or rewrite it as a Streaming job or a typed job.",
  );
}

async function holdsOtherJava(jar: string): Promise<boolean> {
  if (!statSync(jar, { throwIfNoEntry: false })?.isFile()) return false;
  const { zipEntries } = await import("../plan/zip.ts");
  const names: string[] = [];
  try {
    for await (const { entry } of zipEntries(jar)) names.push(entry.fileName);
  } catch {
    // What is no archive holds no code.
  }
  return (
    names.some((name) => name.endsWith(".class")) &&
    !names.includes("org/apache/hadoop/streaming/StreamJob.class")
  );
}
