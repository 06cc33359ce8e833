import fc from "fast-check";
import { expect, test } from "vitest";
import type { ByteSource } from "../../src/base/bytes.ts";
import { readLines, readOffsetRecords } from "../../src/formats/lines.ts";
import { parseLines, renderLines } from "../../src/formats/text-records.ts";
import { Kernel } from "../../src/wasm/kernel.ts";
import { bytesOf, seeded, textOf, toPairs, toRecords, utf8 } from "../support/records.ts";
import { firstDifference } from "./shuffle-rig.ts";

const BOM = utf8("\ufeff");
const kernel = new Kernel();
const text = textOf(
  ["\n", "\r", "\r\n", "\0", "\xff", "a", "\t", ":", utf8("é"), BOM, "x".repeat(15), "y".repeat(250)],
  40,
);
const chunkSizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 4 }), fc.integer({ min: 1, max: 2000 })), {
  minLength: 1,
});

function sourceOf(content: string, sizes = [Infinity]): ByteSource {
  const bytes = bytesOf(content);
  let [at, turn] = [0, 0];
  return {
    async read(space) {
      const count = bytes.copy(space(), 0, at, Math.min(bytes.length, at + sizes[turn++ % sizes.length]!));
      at += count;
      return count;
    },
    [Symbol.asyncDispose]: async () => undefined,
  };
}

function piecesOf(content: string, end: string | RegExp = /\r\n|\r|\n/) {
  const pieces = content.split(end);
  return pieces.at(-1) === "" ? pieces.slice(0, -1) : pieces;
}

const withoutBom = (content: string) => (content.startsWith(BOM) ? content.slice(3) : content);

async function textOfLines(batches: ReturnType<typeof readLines>) {
  let all = "";
  for await (const lines of batches) {
    const batch = kernel.view(lines).toString("latin1");
    expect(batch.split("\n").length - 1).toBe(lines.count);
    all += batch;
  }
  return all;
}

test("LF, CRLF and CR all end a line, however the bytes arrive", async () => {
  const property = fc.asyncProperty(text, chunkSizes, fc.boolean(), async (content, sizes, dropsBom) => {
    const lines = piecesOf(dropsBom ? withoutBom(content) : content);
    const read = await textOfLines(readLines(kernel, sourceOf(content, sizes), dropsBom));
    expect(read).toBe(lines.map((line) => `${line}\n`).join(""));
  });
  await fc.assert(property, seeded(300));
});

test.each([-2, -1, 0, 1])("a CRLF %i bytes from the end of the window is one line end", async (shift) => {
  const lines = ["a".repeat(512 * 1024 + shift), "b".repeat(1_500_000), "c"];
  const content = lines.join("\r\n");
  expect((await textOfLines(readLines(kernel, sourceOf(content)))) === `${lines.join("\n")}\n`).toBe(true);
  const pairs = await toPairs(kernel, readOffsetRecords(kernel, sourceOf(content), 0));
  expect(pairs.map(({ value }) => value.length)).toEqual(lines.map((line) => line.length));
});

test("records are keyed by their offsets, with line ends or a delimiter", async () => {
  const delimiters = fc.constantFrom(undefined, undefined, ":", "\n\n", "a:", "\r\n");
  const offsets = fc.constantFrom(0, 0, 9, 2 ** 32 - 5, 10 ** 15 - 5);
  const property = fc.asyncProperty(
    text,
    chunkSizes,
    delimiters,
    offsets,
    async (content, sizes, delimiter, offset) => {
      let at = 0;
      const expected = (offset === 0 && content === BOM ? [] : piecesOf(content, delimiter)).map((piece) => {
        const pair = { key: String(offset + at), value: offset + at === 0 ? withoutBom(piece) : piece };
        at += piece.length;
        at += delimiter?.length ?? (content.startsWith("\r\n", at) ? 2 : 1);
        return pair;
      });
      const mark = delimiter === undefined ? undefined : bytesOf(delimiter);
      expect(
        await toPairs(kernel, readOffsetRecords(kernel, sourceOf(content, sizes), offset, mark)),
      ).toEqual(expected);
    },
  );
  await fc.assert(property, seeded(300));
});

const separators = fc.constantFrom("\t", ":", "::", "a:", "é", "\0", "x".repeat(17));

test("a key ends at the Nth separator, and a line with fewer is all key", async () => {
  const rules = fc.record({ separator: separators, keyFields: fc.integer({ min: 1, max: 4 }) });
  const property = fc.asyncProperty(text, rules, async (content, rule) => {
    const separator = utf8(rule.separator);
    const expected = piecesOf(content).map((line) => {
      const fields = line.split(separator);
      return {
        key: fields.slice(0, rule.keyFields).join(separator),
        value: fields.slice(rule.keyFields).join(separator),
      };
    });
    expect(await toPairs(kernel, parseLines(kernel, readLines(kernel, sourceOf(content)), rule))).toEqual(
      expected,
    );
  });
  await fc.assert(property, seeded(300));
});

test("a line is cut rightly wherever its tab and its end fall in a vector", async () => {
  const filler = (length: number) => "0123456789\t".repeat(length).slice(0, length);
  const valueLengths = [...Array.from({ length: 130 }).keys(), 65_535, 65_536];
  const expected = Array.from({ length: 19 }).flatMap((_, keyLength) =>
    valueLengths.map((length) => ({ key: "abcdefghijklmnopqr".slice(0, keyLength), value: filler(length) })),
  );
  const lines = readLines(kernel, sourceOf(expected.map(({ key, value }) => `${key}\t${value}\n`).join("")));
  const pairs = await toPairs(kernel, parseLines(kernel, lines, { separator: "\t", keyFields: 1 }));
  expect(firstDifference(pairs, expected)).toBe(-1);
});

test("empty lines are all counted, however many follow each other", async () => {
  const content = "\n".repeat(20_001);
  expect(await textOfLines(readLines(kernel, sourceOf(content)))).toBe(content);
});

test("records are written without their hidden bytes", async () => {
  const part = textOf(["\0", "\xff", "z".repeat(127)], 4);
  const pairs = fc.array(fc.record({ hidden: part, key: part, value: part }));
  const property = fc.asyncProperty(
    pairs,
    fc.option(separators, { nil: undefined }),
    async (input, separator) => {
      const lines = input.map(({ key, value }) => `${separator ? key + utf8(separator) : ""}${value}\n`);
      expect(await textOfLines(renderLines(kernel, toRecords(kernel, input, 3), separator))).toBe(
        lines.join(""),
      );
    },
  );
  await fc.assert(property, seeded(100));
});
