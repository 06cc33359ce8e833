import fc from "fast-check";
import { expect, test } from "vitest";
import { csvRows } from "../../src/job/formats/csv-text.ts";
import { fieldText } from "../../src/job/formats/field-text.ts";
import { rowWriter } from "../../src/job/formats/row-writer.ts";
import { TSV_ROWS } from "../../src/job/formats/tsv-text.ts";

const styles = fc.constantFrom(
  TSV_ROWS,
  ...[",", " ", ".", "-", ":", "e", "0", "||", " - "].map((delimiter) =>
    csvRows({ delimiter, formulaGuard: true }),
  ),
);

function line(style, row: unknown[]) {
  const fields = row.map((field) => style.protect(fieldText(field), typeof field === "number"));
  return `${fields.join("") === "" ? style.emptyMark : ""}${fields.join(style.delimiter)}\n`;
}

const field = fc.oneof(
  { arbitrary: fc.constantFrom("", "key", "é\t", "a longer key", "=1", "a ", 'a"b', "a,b"), weight: 12 },
  fc.string({ unit: "binary" }),
  fc.string({ maxLength: 100, size: "max" }),
  fc.double({ noNaN: true }),
  fc.integer(),
  fc.date({ noInvalidDate: true }),
  fc
    .tuple(fc.maxSafeInteger(), fc.nat(12))
    .map(([whole, shift]) => Math.trunc(whole / 10 ** shift) / 10 ** (shift % 6)),
  fc.tuple(fc.integer(), fc.nat(5)).map(([whole, digits]) => whole / 10 ** digits),
  fc.constantFrom(undefined, true, 2 ** 31, -0, "x".repeat(200_000)),
);

test("rows written as bytes, to files that take turns, equal the same rows joined as text", () => {
  const rows = fc.array(fc.tuple(fc.nat(2), fc.array(field)), { maxLength: 30 });
  fc.assert(
    fc.property(styles, rows, (style, written) => {
      const files: Buffer[][] = [[], [], []];
      const writers = files.map((chunks) => rowWriter(style, (data) => void chunks.push(Buffer.from(data))));
      for (const [file, row] of written) writers[file]!.write(row);
      for (const writer of writers) writer.end();
      const expected = files.map((_, at) =>
        written.flatMap(([file, row]) => (file === at ? line(style, row) : [])).join(""),
      );
      expect(files.map((chunks) => Buffer.concat(chunks).toString())).toEqual(expected);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("a row that cannot be written leaves nothing of itself", () => {
  let text = "";
  const writer = rowWriter(TSV_ROWS, (data) => void (text += Buffer.from(data).toString()));
  writer.write(["a", 1.25]);
  expect(() => writer.write(["b", NaN])).toThrow("not a number");
  writer.write(["c"]);
  writer.end();
  expect(text).toBe("a\t1.25\nc\n");
});
