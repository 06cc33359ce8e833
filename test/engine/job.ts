import { readdirSync } from "node:fs";
import { expect } from "vitest";
import type { sandbox } from "../support/sandbox.ts";

export type Box = ReturnType<typeof sandbox>;

export const JOB = ["streaming", "-input", "in", "-output", "out"];
export const CAT = ["-mapper", "cat", "-reducer", "cat"];
export const KEY_FIELD_PARTITIONER = [
  "-partitioner",
  "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner",
];

export const define = (settings: Record<string, string | number>) =>
  Object.entries(settings).flatMap(([name, value]) => ["-D", `${name}=${value}`]);

export const sortedBy = (options: string) =>
  define({
    "mapreduce.job.output.key.comparator.class": "org.apache.hadoop.mapred.lib.KeyFieldBasedComparator",
    "mapreduce.partition.keycomparator.options": options,
  });

/** The part files of a folder, as Latin-1. */
export const partsOf = (box: Box, folder = "out") =>
  box
    .list(folder)
    .filter((name) => name.startsWith("part-"))
    .map((name) => box.read(`${folder}/${name}`, "latin1"));

/** Runs a job from `in` to `out` that must succeed, and returns its part files. */
export async function runJob(box: Box, ...args: string[]) {
  const { status, stderr } = await box.howdah(...JOB, "--overwrite", ...args);
  expect(status, stderr).toBe(0);
  return partsOf(box);
}

export function expectOnly(box: Box, names: string[]) {
  expect(box.list()).toEqual(names);
  expect(readdirSync(box.temp)).toEqual([]);
}
