import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, sandbox } from "../support/sandbox.ts";

/** Runs the command in an example's own opening comment. */
async function runExample(path: string) {
  const [folder, file] = path.split("/");
  const box = sandbox();
  cpSync(join(ROOT, "examples", folder), box.folder, { recursive: true });
  const result = await box.howdah(
    ...box
      .read(file)
      .match(/^\/\/ howdah (.*)$/m)[1]
      .split(" "),
  );
  expect(result.status, result.stderr).toBe(0);
  return box.read("out/part-00000");
}

test.each([
  ["page-views/job.ts", "2025-07-30\t3\t2\n2025-07-31\t2\t1\n"],
  ["max-temperature/job.ts", "1949\t11.1 at harbour\n1950\t-0.4 at valley\n"],
  [
    "joins/one-to-one.ts",
    "1\tAda\tada@example.com\n2\tBo\t(no address)\n3\tCy\t(no address)\n4\t(no name)\tdi@example.com\n",
  ],
  ["joins/one-to-many.ts", "1\tAda\tseat\t120\n3\tCy\trope\t4.5\n3\tCy\tbell, brass\t9\n"],
  [
    "joins/many-to-many.ts",
    "Pune\tAda\tCanopies\nPune\tCy\tCanopies\nPune\tAda\tLadders\nPune\tCy\tLadders\n",
  ],
  [
    "sessions/job.ts",
    `user,start,end,clicks
ada,2025-07-31T09:00:00.000Z,2025-07-31T09:20:00.000Z,2
ada,2025-07-31T14:00:00.000Z,2025-07-31T14:00:00.000Z,1
bo,2025-07-31T09:05:00.000Z,2025-07-31T09:05:00.000Z,1
`,
  ],
  [
    "top-n/job.ts",
    `{"key":"north","value":[{"sold":100,"item":"seat"},{"sold":25,"item":"ladder"}]}
{"key":"south","value":[{"sold":7,"item":"bell"}]}
`,
  ],
])("%s", async (path, expected) => {
  expect(await runExample(path)).toBe(expected);
});

test("word-count/job.ts", async () => {
  expect(await runExample("word-count/job.ts")).toMatch(/^a\t3\nan\t1\n.*^elephant\t3\n.*^the\t5\n$/ms);
});

test("pagerank/flow.ts comes close to the exact ranks", async () => {
  const rows = (await runExample("pagerank/flow.ts"))
    .trim()
    .split("\n")
    .map((line) => line.split("\t"));
  expect(rows.map(([, name]) => name)).toEqual(["home", "seats", "shop", "blog"]);
  [1.717, 1.253, 0.88, 0.15].forEach((rank, at) => expect(Number(rows[at][0])).toBeCloseTo(rank, 1));
});
