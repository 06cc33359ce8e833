import { expect, test } from "vitest";
import { chunksOf } from "../../src/base/bytes.ts";
import { openTextSplit } from "../../src/formats/text-split.ts";
import { sandbox } from "../support/sandbox.ts";
import { randomBelow } from "./job.ts";

function recordsOf(text: string, delimiter: string) {
  const records = text.split(delimiter);
  return records.at(-1) === "" ? records.slice(0, -1) : records;
}

async function readInSplits(path: string, fileBytes: number, splitBytes: number, delimiter: string) {
  const records: string[] = [];
  for (let start = 0; start < fileBytes; start += splitBytes) {
    const split = { file: `file:${path}`, fileBytes, start, length: Math.min(splitBytes, fileBytes - start) };
    const source = await openTextSplit(split, Buffer.from(delimiter), async () => undefined);
    let text = "";
    for await (const chunk of chunksOf(source)) text += chunk.toString();
    await source[Symbol.asyncDispose]();
    records.push(...recordsOf(text, delimiter));
  }
  return records;
}

test.each(["\n\n", "\n\n\n", "\na\n", "a\n"])(
  "splits of any size hold a file's records, cut at %j",
  async (delimiter) => {
    const box = sandbox();
    const below = randomBelow(7);
    for (let round = 0; round < 25; round++) {
      const text = Array.from({ length: 1 + below(40) }, () => "\n\na"[below(3)]).join("");
      box.write("in", text);
      expect(await readInSplits(box.path("in"), text.length, 1 + below(9), delimiter)).toEqual(
        recordsOf(text, delimiter),
      );
    }
  },
);

test("a long run of delimiters is cut as from the file's start", async () => {
  const text = `a${"\n".repeat(150_001)}b\n\nc`;
  const box = sandbox({ in: text });
  const records = await readInSplits(box.path("in"), text.length, 70_000, "\n\n");
  expect(records.join("|")).toBe(recordsOf(text, "\n\n").join("|"));
});
