import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { byKey, bytesOf, randomBelow } from "../support/records.ts";
import { sandbox } from "../support/sandbox.ts";
import { CAT, KEY_FIELD_PARTITIONER, define, runJob, sortedBy } from "./job.ts";

const digest = (parts: string[]) => parts.map((part) => createHash("sha1").update(part).digest("hex"));

function numberedPairs(length: number, keys: number, valueBytes: number) {
  const below = randomBelow(length);
  return Array.from({ length }, (_, at) => ({
    key: `k${below(keys)}`,
    value: String(at).padEnd(below(2 * valueBytes), "."),
  }));
}
const textOf = (pairs: ReturnType<typeof numberedPairs>) =>
  pairs.map(({ key, value }) => `${key}\t${value}\n`).join("");

describe("with divided maps and key ranges", () => {
  test.each([1, 5])("equal keys keep their input order on %i workers", async (workers) => {
    const pairs = numberedPairs(40_000, 300, 450);
    const box = sandbox({ "in/a": textOf(pairs.slice(0, 900)), "in/b": textOf(pairs.slice(900)) });
    expect(digest(await runJob(box, ...CAT, "--workers", String(workers)))).toEqual(
      digest([textOf(pairs.toSorted(byKey))]),
    );
  });

  test("ranges written past the page cache meet exactly, with a record larger than their buffers", async () => {
    const pairs = numberedPairs(4000, 3, 7000);
    pairs[2000] = { key: "k1", value: "v".repeat(21_000_001) };
    for (const pair of pairs.slice(0, 3000)) if (pair.key === "k2") pair.key = "k0";
    const box = sandbox({ in: textOf(pairs) });
    expect(digest(await runJob(box, ...CAT, "--workers", "2"))).toEqual(
      digest([textOf(pairs.toSorted(byKey))]),
    );
  });

  const below = randomBelow(3);
  const pick = (...choices: string[]) => choices[below(choices.length)];
  const ragged = () => {
    const line = () =>
      `${pick("", "a", "\xff", "-")}${below(50)}${pick("", "\t", ",", "\t,")}${below(9)}${pick("", "\t", ",")}${"v".repeat(below(900))}`;
    return bytesOf(
      `\xef\xbb\xbf${Array.from({ length: 22_000 }, () => line() + pick("\n", "\r\n", "\r", "\n\n")).join("")}end`,
    );
  };

  test.each([
    ["no mapper", []],
    ["two key fields", [...CAT, ...define({ "stream.num.map.output.key.fields": 2 })]],
    ["another map separator", [...CAT, ...define({ "stream.map.output.field.separator": "," })]],
    [
      "a long output separator",
      ["-mapper", "cat", ...define({ "mapreduce.output.textoutputformat.separator": "→→" })],
    ],
    ["a numeric order", [...CAT, ...sortedBy("-k1,1nr"), ...KEY_FIELD_PARTITIONER]],
    ["a combiner", [...CAT, "-combiner", "sed 1d", ...define({ "mapreduce.task.io.sort.mb": 4 })]],
  ])("ragged lines give the same bytes on any workers, with %s", async (_, args) => {
    const box = sandbox({ in: ragged() });
    const alone = digest(await runJob(box, ...args, "--workers", "1", "--memory", "100m"));
    expect(digest(await runJob(box, ...args, "--workers", "3"))).toEqual(alone);
  });
});

test("a script sees its whole split or its whole partition, however many workers idle", async () => {
  const box = sandbox({ in: textOf(numberedPairs(30_000, 1000, 450)) });
  const count = "awk 'END { print NR }'";
  expect(await runJob(box, "-mapper", count, "--workers", "4")).toEqual(["30000\t\n"]);
  expect(await runJob(box, "-mapper", "cat", "-reducer", count, "--workers", "4")).toEqual(["30000\t\n"]);
});
