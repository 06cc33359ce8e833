import fc from "fast-check";
import { expect, test } from "vitest";
import { readOffsetRecords } from "../../src/formats/lines.ts";
import { openTextSplit } from "../../src/formats/text-split.ts";
import { localLocation } from "../../src/storage/location.ts";
import { Kernel } from "../../src/wasm/kernel.ts";
import { bytesOf, seeded, textOf, toPairs, utf8 } from "../support/records.ts";
import { sandbox } from "../support/sandbox.ts";

test.each([undefined, "|", "<>", "<|>"])(
  "splits of any size read each record once (delimiter %s)",
  async (mark) => {
    const box = sandbox();
    const kernel = new Kernel();
    const delimiter = mark === undefined ? undefined : bytesOf(mark);

    async function readInSplits(fileBytes: number, size: number) {
      const pairs = [];
      for (let start = 0; start < fileBytes; start += size) {
        const split = {
          file: localLocation(box.path("in")),
          fileBytes,
          start,
          length: Math.min(size, fileBytes - start),
        };
        await using source = await openTextSplit(split, delimiter, async () => undefined);
        pairs.push(...(await toPairs(kernel, readOffsetRecords(kernel, source, source.offset, delimiter))));
      }
      return pairs;
    }

    const text = textOf(["\n", "\r", "\r\n", "a", "bcd", "<", ">", utf8("\ufeff"), mark ?? "\n"], 25);
    const property = fc.asyncProperty(text, fc.integer({ min: 1, max: 20 }), async (content, size) => {
      box.write("in", bytesOf(content));
      expect(await readInSplits(content.length, size)).toEqual(
        await readInSplits(content.length, content.length),
      );
    });
    await fc.assert(property, seeded(60));
  },
);
