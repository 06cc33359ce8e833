import { execFileSync } from "node:child_process";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { blocks, csv, jsonLines, lines, wholeFiles } from "../../src/job/formats/index.ts";
import { t } from "../../src/job/types/t.ts";
import { WHOLE, fileReader, written, writtenPair } from "./records-driver.ts";

const RUNS = { seed: 7, numRuns: 200 };
const text = fc.string({
  unit: fc.constantFrom("a", "é", "😀", " ", "\n", "\n", "\r", "\r\n"),
  maxLength: 60,
  size: "max",
});
const splitBytes = fc.integer({ min: 1, max: 40 });

test("lines and their offsets are the same for any split size", async () => {
  const files = fileReader();
  await fc.assert(
    fc.asyncProperty(text, splitBytes, fc.constantFrom("", "\ufeff"), async (content, bytes, bom) => {
      const matches = [...content.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)].filter(([all]) => all !== "");
      expect(await files.read(lines(), bom + content, bytes)).toMatchObject({
        records: matches.map(([, line]) => line),
        offsets: matches.map(({ index }) => Buffer.byteLength(bom + content.slice(0, index))),
        bad: [],
      });
    }),
    RUNS,
  );
});

test("lines are written as they stand, and what would not read back as one is refused", () => {
  expect(written(lines(), [["a\tC:\\temp\\"], [""], ['"é"']]).toString()).toBe('a\tC:\\temp\\\n\n"é"\n');
  for (const line of ["a\nb", "a\r"]) expect(() => written(lines(), [[line]])).toThrow("holds a line break");
  for (const row of [[], [1], ["a", "b"]]) expect(() => written(lines(), [row])).toThrow("one string a row");
  expect(() => writtenPair(lines(), "a", 1)).toThrow("not a key and a value");
  expect(() => written(lines(), [["\ud83d"]])).toThrow("half of a character");
  expect(() => written(lines({ encoding: "windows-1252" }), [])).toThrow("always UTF-8");
});

test("blocks are the same for any split size", async () => {
  const files = fileReader();
  await fc.assert(
    fc.asyncProperty(text, splitBytes, async (content, bytes) => {
      const expected: string[][] = [[]];
      for (const line of content.split(/\r\n?|\n/)) {
        if (line.trim() === "") expected.push([]);
        else expected.at(-1)!.push(line);
      }
      expect(await files.records(blocks(), content, bytes)).toEqual(expected.filter((block) => block.length));
    }),
    RUNS,
  );
});

test.each(["\n", "\r\n", "\r"])("records survive the edges of reads, with %j", async (end) => {
  const files = fileReader();
  const all = Array.from({ length: 40_000 }, (_, at) => (at === 9000 ? "é".repeat(200_000) : `${at}`));
  expect(await files.records(lines(), all.join(end))).toEqual(all);
  expect(await files.records(blocks(), all.map((line) => line + end + line).join(end + end))).toEqual(
    all.map((line) => [line, line]),
  );
});

test("bytes that do not decode fail only their record, and name the option", async () => {
  const files = fileReader();
  const content = Buffer.concat([Buffer.from("café\n"), Buffer.from("caf\xe9 \x80\nlast\n", "latin1")]);
  expect(await files.read(lines(), content)).toMatchObject({
    records: ["café", "last"],
    offsets: [0, 13],
    bad: [{ line: 2, text: "caf\\xe9 \\x80", error: expect.stringContaining("encoding:") }],
  });
  expect((await files.records(lines({ encoding: "windows-1252" }), content))[1]).toBe("café €");
});

test.each([
  ["gzip data", gzipSync("a\n")],
  ["a tar archive", execFileSync("tar", ["-cf", "-", "LICENSE"])],
  ["a Parquet file", Buffer.from("PAR1\x15\x04")],
  ["UTF-16", Buffer.from("id,name\n", "utf16le")],
  ["UTF-16", Buffer.from("\ufeff名\n", "utf16le").swap16()],
])("%s is not taken for text", async (what, content) => {
  for (const format of [lines({ encoding: "windows-1252" }), csv({ columns: { id: t.int } })])
    await expect(fileReader().read(format, content)).rejects.toThrow(`The file holds ${what}`);
});

test.each([
  ["UTF-8", Buffer.from("\ufeffabc")],
  ["UTF-16BE", Buffer.from("\ufeffab", "utf16le").swap16()],
])("a file that is marked as %s is not read as UTF-16LE", async (what, content) => {
  await expect(fileReader().read(lines({ encoding: "utf-16le" }), content)).rejects.toThrow(`holds ${what}`);
});

test("a file that is marked as UTF-8 is not read in another encoding", async () => {
  const read = fileReader().read(lines({ encoding: "windows-1252" }), Buffer.from("\ufeffcafé\n"));
  await expect(read).rejects.toThrow("The file holds UTF-8, not WINDOWS-1252 text");
  const whole = await fileReader().read(
    wholeFiles({ encoding: "windows-1252" }),
    Buffer.from("\ufeffcafé\n"),
  );
  expect(JSON.stringify(whole)).toContain("The file holds UTF-8");
});

test("UTF-16 and compressed files are one split", async () => {
  const files = fileReader();
  const expected = { records: ["上Ċ", "b"], splits: 1 };
  const wide = Buffer.from("\ufeff上Ċ\r\nb\r\n", "utf16le");
  expect(await files.read(lines({ encoding: "utf-16le" }), wide, 2)).toMatchObject(expected);
  expect(await files.read(lines(), gzipSync("上Ċ\nb"), 2, "in.gz")).toMatchObject(expected);
});

test("a record past the limit is refused", async () => {
  const content = gzipSync(Buffer.alloc(65 * 2 ** 20, "a"), { level: 1 });
  expect(await fileReader().refusal(lines(), content, WHOLE, "in.gz")).toContain("limit of 64 MiB");
});

test("an unknown option or encoding is refused", () => {
  expect(() => lines({ encodng: "latin1" } as never)).toThrow("no option 'encodng'");
  expect(() => lines({ encoding: "klingon" })).toThrow("not known");
  expect(() => jsonLines({ compress: "zip" } as never)).toThrow("cannot be 'zip'");
});

test("a whole file is one record, even when it is empty", async () => {
  const files = fileReader();
  expect(await files.records(wholeFiles(), "\ufeffa\nb\n", 1)).toMatchObject([
    { name: "in", content: "a\nb\n" },
  ]);
  expect(await files.records(wholeFiles(), "")).toMatchObject([{ content: "" }]);
  expect(await files.records(wholeFiles({ as: "bytes" }), Buffer.of(255))).toMatchObject([
    { content: Buffer.of(255) },
  ]);
  expect(await files.refusal(wholeFiles(), Buffer.of(255))).toContain("encoding:");
});

test("JSON values make the round trip, for any split size", async () => {
  const files = fileReader();
  await fc.assert(
    fc.asyncProperty(fc.array(fc.jsonValue()), splitBytes, async (values, bytes) => {
      const content = written(
        jsonLines(),
        values.map((value): [unknown] => [value]),
      );
      expect(await files.records(jsonLines().reader, content, bytes)).toEqual(
        JSON.parse(JSON.stringify(values)),
      );
    }),
    RUNS,
  );
});

test("JSON Lines rounds no integer, and drops no value", async () => {
  const line = '{"id":9007199254740993,"text":"\\": 9007199254740993","ids":[-12345678901234567890,1e+20]}\n';
  const [record] = await fileReader().records(jsonLines(), line);
  expect(record).toEqual({
    id: 9007199254740993n,
    text: '": 9007199254740993',
    ids: [-12345678901234567890n, 1e20],
  });
  expect(written(jsonLines(), [[record]]).toString()).toBe(line);
  expect(writtenPair(jsonLines(), new Date(0), new Map([["a", new Set([1])]])).toString()).toBe(
    '{"key":"1970-01-01T00:00:00.000Z","value":{"a":[1]}}\n',
  );
  const loop: Record<string, unknown> = {};
  loop.self = new Map([[1, loop]]);
  for (const value of [{ mean: NaN }, [Infinity], undefined, loop, Promise.resolve(1)]) {
    expect(() => written(jsonLines(), [[value]])).toThrow("cannot be written");
  }
});

test("dates and missing values are written as JSON.stringify writes them, and are left as they were", () => {
  const record = fc.anything({
    values: [fc.string(), fc.integer(), fc.constant(undefined), fc.date({ noInvalidDate: true })],
  });
  fc.assert(
    fc.property(fc.array(record), (value) => {
      const before = structuredClone(value);
      expect(written(jsonLines(), [[value]]).toString()).toBe(`${JSON.stringify(value)}\n`);
      expect(value).toEqual(before);
    }),
    RUNS,
  );
});

test("a schema checks what is read and what is written", async () => {
  const format = jsonLines({ schema: z.object({ id: z.number(), tag: z.string().default("none") }) });
  expect(await fileReader().read(format, '{"id":1}\n\n{"id":"2"}\n{id\n{"id":3,"tag":"x"}')).toMatchObject({
    records: [
      { id: 1, tag: "none" },
      { id: 3, tag: "x" },
    ],
    bad: [
      { line: 3, error: expect.stringContaining("id: Invalid input") },
      { line: 4, error: expect.stringContaining("not JSON") },
    ],
  });
  // @ts-expect-error The schema wants a number.
  expect(() => written(format, [[{ id: "1" }]])).toThrow("does not fit the schema");
});

test("a JSON array on one line is not taken for JSON Lines", async () => {
  const files = fileReader();
  expect(await files.refusal(jsonLines(), '[{"id":1},{"id":2}]\n')).toContain("one JSON array");
  expect(await files.records(jsonLines(), '[{"id":1}]\n[{"id":2}]\n')).toHaveLength(2);
  const packed = (text: string) => files.read(jsonLines(), gzipSync(text), undefined, "in.gz");
  expect((await packed('[{"id":1},{"id":2}]\n')).bad[0]!.error).toContain("one JSON array");
  expect((await packed('[{"id":1}]\n[{"id":2}]\n')).records).toHaveLength(2);
});

test("a whole file that does not decode is shown at its first bad line", async () => {
  const { bad } = await fileReader().read(wholeFiles(), Buffer.from("one\ntwo\ncaf\xe9\nfour", "latin1"));
  expect(bad).toMatchObject([{ line: 3, text: expect.stringContaining("caf") }]);
});

test("a large integer is found among millions of escapes", async () => {
  const line = `{"s":"${"\\n".repeat(4e6)}\\" 9007199254740993","n":9007199254740993}`;
  const [{ s, n }] = await fileReader().records(jsonLines<{ s: string; n: bigint }>(), line);
  expect([s.slice(4e6), n]).toEqual(['" 9007199254740993', 9_007_199_254_740_993n]);
});
