import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { openSplitLines } from "../../src/codecs/split-lines.ts";
import { codecNamed, lines, readAll, sourceOf } from "./support.ts";

const bzip2 = await codecNamed("BZip2Codec");

async function readSplits(file: Buffer, splitBytes: number, delimiter?: Buffer) {
  const parts = [];
  for (let start = 0; start < file.length; start += splitBytes) {
    const stretches = bzip2.decodeFrom!(sourceOf(file.subarray(start), 1000), start);
    parts.push(
      (await readAll(await openSplitLines(stretches, start, start + splitBytes, delimiter))).toString(),
    );
  }
  return parts;
}

test("splits share out blocks that start at any bit", async () => {
  const plain = lines(40_000);
  const parts = await readSplits(execFileSync("bzip2", ["-1"], { input: plain }), 50_000);
  expect(parts.filter((part) => part.endsWith("\n")).length).toBeGreaterThan(3);
  expect(parts.join("") === plain.toString()).toBe(true);
});

test("each record is read once and whole, wherever blocks and splits end", async () => {
  const blocks = fc.array(fc.string({ unit: fc.constantFrom("a", "\r", "\n", "<", ">"), maxLength: 5 }), {
    minLength: 1,
  });
  await fc.assert(
    fc.asyncProperty(
      blocks,
      fc.integer({ min: 3, max: 120 }),
      fc.boolean(),
      async (texts, splitBytes, isCustom) => {
        const file = Buffer.concat(texts.map((text) => bzip2.compress(Buffer.from(text))));
        const parts = await readSplits(file, splitBytes, isCustom ? Buffer.from("<>") : undefined);
        const records = (text: string) => text.match(isCustom ? /.*?<>|.+/gs : /.*?(\r\n|\r|\n)|.+/gs) ?? [];
        expect(parts.flatMap(records)).toEqual(records(texts.join("")));
      },
    ),
    { seed: 3, numRuns: 150 },
  );
});

test("some split fails, whichever block is damaged and wherever the file is cut", async () => {
  const streams = ["a\nb", "c\nd\n", "e\n"].map((text) => bzip2.compress(Buffer.from(text)));
  const file = Buffer.concat(streams);
  for (let i = 0, start = 0; i < streams.length; start += streams[i++]!.length) {
    for (const offset of [0, 5, 11, 20]) {
      const bad = Buffer.from(file);
      bad[start + offset]! ^= 0x10;
      await expect(readSplits(bad, 16)).rejects.toThrow(/bzip2 data/);
      await expect(readSplits(file.subarray(0, start + offset + 1), 16)).rejects.toThrow(/ends too soon/);
    }
  }
});
