import fc from "fast-check";
import { expect, test } from "vitest";
import { tsvLine } from "../../src/job/formats/tsv-text.ts";
import { tsvWriter } from "../../src/job/formats/tsv-writer.ts";

const field = fc.oneof(
  { arbitrary: fc.constantFrom("", "key", "é\t", "a longer key"), weight: 12 },
  fc.string({ unit: "binary" }),
  fc.string({ maxLength: 100, size: "max" }),
  fc.double({ noNaN: true }),
  fc.integer(),
  fc
    .tuple(fc.maxSafeInteger(), fc.nat(12))
    .map(([whole, shift]) => Math.trunc(whole / 10 ** shift) / 10 ** (shift % 6)),
  fc.tuple(fc.integer(), fc.nat(5)).map(([whole, digits]) => whole / 10 ** digits),
  fc.constantFrom(undefined, true, 2 ** 31, -0, "x".repeat(200_000)),
);

test("rows written as bytes, to files that take turns, equal the same rows joined as text", () => {
  const rows = fc.array(fc.tuple(fc.nat(2), fc.array(field)), { maxLength: 30 });
  fc.assert(
    fc.property(rows, (written) => {
      const files: Buffer[][] = [[], [], []];
      const writers = files.map((chunks) => tsvWriter((data) => void chunks.push(Buffer.from(data))));
      for (const [file, row] of written) writers[file]!.write(row);
      for (const writer of writers) writer.end();
      const expected = files.map((_, at) =>
        written.flatMap(([file, row]) => (file === at ? tsvLine(row) : [])).join(""),
      );
      expect(files.map((chunks) => Buffer.concat(chunks).toString())).toEqual(expected);
    }),
    { seed: 1, numRuns: 400 },
  );
});

test("a row that cannot be written leaves nothing of itself", () => {
  let text = "";
  const writer = tsvWriter((data) => void (text += Buffer.from(data).toString()));
  writer.write(["a", 1.25]);
  expect(() => writer.write(["b", NaN])).toThrow("not a number");
  writer.write(["c"]);
  writer.end();
  expect(text).toBe("a\t1.25\nc\n");
});
