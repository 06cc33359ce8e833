import { closeSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { watchTreeMemory } from "../../bench/tree-memory.ts";
import { hashBytes } from "../engine/hadoop-model.ts";
import { type Box, CAT, JOB, partsOf } from "../engine/job.ts";
import { CLI, ROOT, sandbox } from "../support/sandbox.ts";
import { roundOf } from "./round.ts";

/** Runs a job with few file descriptors, and returns the most memory that its processes held together. */
async function runLimited(box: Box, ...args: string[]) {
  const { child, done } = box.start("sh", [
    "-c",
    'ulimit -n 256; exec "$@"',
    "sh",
    process.execPath,
    CLI,
    ...JOB,
    ...args,
  ]);
  const stopWatching = watchTreeMemory(child.pid!, 20);
  const { status, stderr } = await done;
  const peakBytes = stopWatching();
  expect(status, stderr).toBe(0);
  return peakBytes;
}

test.each(roundOf([1000, 1]))("8,000 small files go to %i reducers", async (reducers) => {
  const box = sandbox();
  const expected = Array.from({ length: reducers }, () => [] as string[]);
  for (let file = 0; file < 8000; file++) {
    const name = String(file).padStart(4, "0");
    const keys = [`k${file % 3000}`, "shared"];
    box.write(`in/${name}`, keys.map((key) => `${key}\t${name}\n`).join(""));
    for (const key of keys)
      expected[(hashBytes(1, key) & 0x7f_ff_ff_ff) % reducers]!.push(`${key}\t${name}\n`);
  }
  // With an option, cat gets a process. A thousand of those would show a leak of descriptors.
  await runLimited(box, "-mapper", "cat", "-reducer", "cat -u", "-numReduceTasks", String(reducers));
  expect(partsOf(box)).toEqual(expected.map((lines) => lines.toSorted().join("")));
});

test.each([
  ["key", "cat"],
  ["value", "cat -u"],
])("a line with a 100 MB %s passes through %s", async (part, script) => {
  const huge = part === "key" ? `${"b".repeat(1e8)}\tv\n` : `b\t${"v".repeat(1e8)}\n`;
  const box = sandbox({ in: `c\t1\n${huge}a\t2\n` });
  await runLimited(box, "-mapper", script, "-reducer", script);
  expect(box.read("out/part-00000", "latin1") === `a\t2\n${huge}c\t1\n`).toBe(true);
});

test("a file over 4 GiB is read to its end, with true offsets", async () => {
  const box = sandbox();
  const file = openSync(box.path("in"), "w");
  // The holes between the marks are lines of NUL bytes.
  const offsets = Array.from({ length: 4200 }, (_, at) => at * (2 ** 20 + 1) + 1);
  for (const offset of offsets) writeSync(file, `\nmark ${offset}\n`, offset - 1);
  closeSync(file);
  await runLimited(box, "-D", "stream.map.input.ignoreKey=false", "-mapper", "grep -a mark");
  expect(box.read("out/part-00000")).toBe(
    offsets
      .map((offset) => `${offset}\tmark ${offset}\n`)
      .toSorted()
      .join(""),
  );
});

test.runIf(process.platform === "linux")(
  "1 GB sorts under --memory 400m with at most 600 MB resident",
  async () => {
    const box = sandbox();
    const generate = [process.execPath, join(ROOT, "bench/generate"), "records", "100"];
    const repeat = `"$@" > tenth && cat ${"tenth ".repeat(10)}> in`;
    expect((await box.start("sh", ["-c", repeat, "sh", ...generate]).done).status).toBe(0);
    expect(await runLimited(box, ...CAT, "--memory", "400m", "--workers", "16")).toBeLessThanOrEqual(600e6);
    const compare = `sort -s -k1,1 tenth | awk '{ for (i = 0; i < 10; i++) print }' | cmp - out/part-00000`;
    expect(await box.start("sh", ["-c", compare]).done).toMatchObject({ status: 0 });
  },
);
