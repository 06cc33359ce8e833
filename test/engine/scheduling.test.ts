import { availableParallelism } from "node:os";
import { expect, test } from "vitest";
import { usableCores } from "../../src/runners/local/machine.ts";
import { sandbox } from "../support/sandbox.ts";
import { CAT, JOB } from "./job.ts";

test.each<[string, string, Record<string, string>, number]>([
  ["no quota", "0::/", { "cpu.max": "max 100000\n" }, Infinity],
  ["half a core", "0::/", { "cpu.max": "50000 100000\n" }, 1],
  ["one and a half cores", "0::/", { "cpu.max": "150000 100000\n" }, 2],
  ["an ancestor's quota", "0::/a/b", { "a/cpu.max": "100000 100000\n", "a/b/cpu.max": "max 100000\n" }, 1],
  [
    "a version 1 quota",
    "3:cpu,cpuacct:/docker/x",
    { "cpu/cpu.cfs_quota_us": "100000\n", "cpu/cpu.cfs_period_us": "100000\n" },
    1,
  ],
  [
    "no version 1 quota",
    "3:cpu:/",
    { "cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n" },
    Infinity,
  ],
])("the pool fits a container with %s", (_, membership, files, cores) => {
  expect(usableCores(sandbox(files).folder, membership)).toBe(Math.min(cores, availableParallelism()));
});

test("a tight --memory runs fewer tasks at once", async () => {
  const { stderr } = await sandbox({ in: "a\n" }).howdah(
    ...JOB,
    ...CAT,
    "--workers",
    "16",
    "--memory",
    "400m",
  );
  expect(stderr).toMatch(/, 2 workers$/m);
});
