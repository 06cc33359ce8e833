import { writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { apartFrom, decoded, escaped } from "../../src/check/diff/legible.ts";
import { parseRecord, within } from "../../src/check/diff/numbers.ts";
import { diffOutputs } from "../../src/check/diff/outputs.ts";
import { differenceOf } from "../../src/check/difference.ts";
import { CLI, sandbox } from "../support/sandbox.ts";

test("part count, order and compression do not matter, and a duplicate does", async () => {
  const box = sandbox({
    "a/part-00000": "x\t1\ny\t2\n",
    "a/part-00001": "y\t2",
    "a/_SUCCESS": "ignored",
    "b/part-00000.gz": gzipSync("y\t2\ny\t2\nx\t1\n"),
    c: "y\t2\nx\t1\nz\t3\n",
  });
  expect(await box.howdah("diff", "a", "b")).toMatchObject({ status: 0, stdout: "" });
  expect(await box.howdah("diff", "a", "c")).toMatchObject({
    status: 1,
    stdout: "Only in a: 1 of 3 records\n< y\t2\nOnly in c: 1 of 3 records\n> z\t3\n",
  });
  expect(await box.howdah("diff", "a", "missing")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("missing"),
  });
});

test("a tolerance reaches numbers, and not the digits of a word", async () => {
  const box = sandbox({ a: "u1\t9.9999\nu2\t-0.0001\n", b: "u2\t0\nu1\t1e1\n", c: "u3\t0\nu1\t10\n" });
  expect((await box.howdah("diff", "a", "b", "--tolerance", "0.001")).status).toBe(0);
  expect((await box.howdah("diff", "--tolerance", "0.00001", "a", "b")).status).toBe(1);
  expect((await box.howdah("diff", "b", "c", "--tolerance", "5")).status).toBe(1);
});

test.each([
  ["a\tb\t", "a\tb ", "a\tb\\t", "a\tb\\x20"],
  ["\xff\xc3\xa9", "\xed\xa0\x80", "\\xffé", "\\xed\\xa0\\x80"],
  ["\\xff", "\xff", "\\\\xff", "\\xff"],
  ["\xef\xbb\xbfa", "a\xc2\xa0b", "\\u{feff}a", "a\\u{a0}b"],
  ["a\tb", "a   b", "a\\tb", "a   b"],
  ["\xc3\xa9", "e\xcc\x81", "\\u{e9}", "e\\u{301}"],
])("the bytes %j and %j look different", (a, b, ...shown) => {
  const [first, second] = [a, b].map((text) => escaped(Buffer.from(text, "latin1"))) as [string, string];
  expect([apartFrom([second])(first), apartFrom([first])(second)]).toEqual(shown);
});

test("a long record is cut around its difference", () => {
  const long = (middle: string) => `${"a".repeat(900)}${middle}${"b".repeat(900)}`;
  expect(apartFrom([long("1")])(long("2"))).toMatch(/^a+\.\.\.a+2b+\.\.\.$/);
});

async function differences(box: ReturnType<typeof sandbox>, sides: string[][], tolerance?: number) {
  sides.forEach((lines, at) => box.write(`side-${at}`, lines.map((line) => `${line}\n`).join("")));
  return leftOver(box, ["side-0", "side-1"], tolerance);
}

async function leftOver(box: ReturnType<typeof sandbox>, [a, b]: string[], tolerance?: number) {
  const found = await diffOutputs([a && box.path(a), b && box.path(b)] as [string, string], {
    isClose: tolerance === undefined ? undefined : within(tolerance, 0),
    mostShown: Infinity,
    scratchRoot: box.temp,
    signal: new AbortController().signal,
  });
  return found.map(({ examples }) => examples.map(({ text }) => text).toSorted());
}

test("what is left is the difference of the multisets", async () => {
  const box = sandbox();
  const lines = fc.array(fc.string({ unit: fc.constantFrom("a", "\t", "é", "1"), maxLength: 3 }), {
    maxLength: 30,
  });
  const minus = (a: string[], b: string[]) => {
    const rest = [...a];
    for (const line of b) if (rest.includes(line)) rest.splice(rest.indexOf(line), 1);
    return rest.toSorted();
  };
  await fc.assert(
    fc.asyncProperty(lines, lines, async (a, b) => {
      expect(await differences(box, [a, b])).toEqual([minus(a, b), minus(b, a)]);
    }),
    { seed: 1, numRuns: 25 },
  );
});

test("rows that were each nudged within the tolerance all find a partner", async () => {
  const box = sandbox();
  const nudge = fc.constantFrom(-0.01, 0, 0.01);
  const rows = fc.array(
    fc.tuple(fc.integer({ min: -3, max: 3 }), fc.integer({ min: -3, max: 3 }), nudge, nudge),
  );
  await fc.assert(
    fc.asyncProperty(rows, async (all) => {
      const sides = [
        all.map(([x, y]) => `k ${x} ${y}`),
        all.map(([x, y, dx, dy]) => `k ${x + dx} ${y + dy}`),
      ];
      expect(await differences(box, sides, 0.01)).toEqual([[], []]);
    }),
    { seed: 1, numRuns: 25 },
  );
});

test("a long word of digits is passed over in one look", () => {
  expect(parseRecord(`${"1".repeat(500_000)}x 2.5`).numbers).toEqual(["2.5"]);
});

test.each([
  ["用户100001\t3", "用户100002\t3", "utf8", 2],
  ["café1", "café2", "utf8", 2],
  ["1é", "2é", "utf8", 2],
  ["café1", "café2", "latin1", 2],
  ["bob\t#\t5", "bob\t5\t#", "utf8", 2],
  ["#5", "5#", "utf8", 2],
  ["€1.5 £2 3°", "€1.6 £3 4°", "utf8", 0],
  ["£2 é -1", "£3 é 0", "latin1", 0],
] as const)("under a tolerance, %j and %j in %s leave %i", async (a, b, encoding, left) => {
  const box = sandbox({ a: Buffer.from(a, encoding), b: Buffer.from(b, encoding) });
  expect((await leftOver(box, ["a", "b"], 1)).flat()).toHaveLength(left);
});

test("check allows for rounding beside any character, and tells bytes apart", () => {
  const outcome = (bytes: Buffer) => ({ records: [decoded(bytes)], maps: [], combined: [], reduces: [] });
  const differ = (encoding: BufferEncoding, a: string, b: string) =>
    differenceOf(outcome(Buffer.from(a, encoding)), outcome(Buffer.from(b, encoding)));
  expect(differ("utf8", "共0.30000000000000004元", "共0.3元")).toBeUndefined();
  expect(differ("latin1", "£0.30000000000000004", "£0.3")).toBeUndefined();
  expect(differ("latin1", "\x81", "\x82")).toEqual([["\\x81"], ["\\x82"]]);
});

test("a glob's folders are compared by name if both sides have it, and are pooled if not", async () => {
  const box = sandbox({ "A/ok/p": "x", "A/bad/p": "y", "B/ok/p": "y", "B/bad/p": "x", "all/p": "x\ny" });
  for (const other of ["B/*", "B/*/p", "B"])
    expect((await leftOver(box, ["A/*", other])).flat()).toHaveLength(4);
  for (const other of ["A", "all", "all/*"]) expect(await leftOver(box, ["A/*", other])).toEqual([[], []]);
});

test("an empty path is trouble", async () => {
  await expect(leftOver(sandbox(), ["", ""])).rejects.toThrow("is empty");
});

test.runIf(process.platform === "linux")("a name that is not UTF-8 is called that", async () => {
  const box = sandbox({ "a/p": "" });
  writeFileSync(Buffer.concat([Buffer.from(box.path("a/caf")), Buffer.of(0xe9)]), "");
  await expect(leftOver(box, ["a", "a/p"])).rejects.toThrow("not UTF-8");
  for (const words of ["diff a/caf* a/p", "fs -put a copy", "fs -put a/caf* copy"])
    expect(await box.start("sh", ["-c", `"$@" ${words}`, "sh", process.execPath, CLI]).done).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("not UTF-8. Rename it"),
    });
});
