import { gzipSync } from "node:zlib";
import fc from "fast-check";
import Papa from "papaparse";
import { expect, expectTypeOf, test } from "vitest";
import { csv, tsv } from "../../src/job/formats/index.ts";
import { t } from "../../src/job/types/t.ts";
import { WHOLE, fileReader, written, writtenPair } from "./records-driver.ts";

const RUNS = { seed: 11, numRuns: 150 };
const unit = fc.constantFrom(...Array.from("atn5é😀 ,;:\"'=-+\\\t\n\r\ufeff"));
const field = fc.string({ unit, maxLength: 6 });
const splitBytes = fc.integer({ min: 1, max: 60 });
const columns = { id: t.int, firstName: t.string, day: t.date };
const ADA = { id: 1, firstName: "Ada", day: new Date("2025-07-31") };

test("what another CSV library writes is read the same for any split size", async () => {
  const files = fileReader();
  const rows = fc.array(fc.tuple(fc.nat().map(String), field, field));
  const style = fc.record({
    delimiter: fc.constantFrom(",", ";", "\t"),
    newline: fc.constantFrom("\n", "\r\n", "\r"),
    quotes: fc.boolean(),
  });
  const format = csv({ columns: { a: t.string, b: t.string, c: t.string }, formulaGuard: false });
  await fc.assert(
    fc.asyncProperty(rows, style, splitBytes, async (data, config, bytes) => {
      const content = Papa.unparse([["Title"], [""], ["a", "b", "c"], ...data], config);
      expect(await files.records(format, content, bytes)).toEqual(data.map(([a, b, c]) => ({ a, b, c })));
    }),
    RUNS,
  );
});

test("another CSV library reads what is written", () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(field, field), { minLength: 1 }), (rows) => {
      const content = written(csv({ formulaGuard: false }), rows).toString();
      expect(Papa.parse(content.slice(0, -1), { delimiter: ",", newline: "\n" }).data).toEqual(rows);
    }),
    RUNS,
  );
});

test("even malformed CSV gives the same records and errors for any split size", async () => {
  const files = fileReader();
  await fc.assert(
    fc.asyncProperty(
      fc.string({ unit: fc.constantFrom(...Array.from('a ,""\n\r')), maxLength: 80, size: "max" }),
      splitBytes,
      async (content, bytes) => {
        const [whole, cut] = [await files.read(csv(), content), await files.read(csv(), content, bytes)];
        expect([cut.records, cut.offsets, cut.bad.map(({ text }) => text)]).toEqual([
          whole.records,
          whole.offsets,
          whole.bad.map(({ text }) => text),
        ]);
      },
    ),
    { ...RUNS, numRuns: 500 },
  );
});

test("a large CSV with quoted newlines is read in many splits", async () => {
  const rows = Array.from({ length: 20_000 }, (_, id) => ({ id, note: `a\n${id},"b"\r\n` }));
  const format = csv({ columns: { id: t.int, note: t.string } });
  const { records, splits } = await fileReader().read(
    format,
    written(
      format,
      rows.map((row): [typeof row] => [row]),
    ),
    50_000,
  );
  expect(records).toEqual(rows);
  expect(splits).toBeGreaterThan(8);
});

const everyType = {
  text: t.string,
  int: t.optional(t.int),
  number: t.number,
  big: t.bigint,
  flag: t.boolean,
  date: t.date,
  bytes: t.bytes,
  json: t.json<string>(),
  nested: t.map(t.int, t.struct({ at: t.array(t.tuple(t.date, t.bigint, t.number)) })),
  set: t.custom({
    as: t.array(t.string),
    encode: (set: Set<string>) => [...set],
    decode: (all) => new Set(all),
  }),
};
const number = fc.double({ noNaN: true }).map((value) => value + 0);
const date = fc.date({ noInvalidDate: true });
const everyValue = fc.record(
  {
    text: field,
    int: fc.option(fc.maxSafeInteger(), { nil: undefined }),
    number,
    big: fc.bigInt(),
    flag: fc.boolean(),
    date,
    bytes: fc.uint8Array(),
    json: field,
    nested: fc
      .array(
        fc.tuple(
          fc.integer(),
          fc.record({ at: fc.array(fc.tuple(date, fc.bigInt(), number), { maxLength: 2 }) }),
        ),
        { maxLength: 2 },
      )
      .map((all) => new Map(all)),
    set: fc.array(field).map((all) => new Set(all)),
  },
  { noNullPrototype: true },
);

test.each([
  ["CSV", csv({ columns: everyType })],
  ["CSV with decimal commas", csv({ columns: everyType, decimal: "," })],
  ["CSV with a long delimiter", csv({ columns: everyType, delimiter: "::", header: false })],
  ["TSV", tsv({ columns: everyType, unescape: true })],
])("%s makes the round trip with every type", async (_, format) => {
  const files = fileReader();
  await fc.assert(
    fc.asyncProperty(
      fc.array(everyValue, { maxLength: 4 }),
      fc.integer({ min: 1, max: 2000 }),
      async (rows, bytes) => {
        const content = written(
          format,
          rows.map((row): [typeof row] => [row]),
        );
        expect(await files.records(format, content, bytes)).toEqual(rows);
        expect(await files.records(format.reader, content, bytes)).toEqual(rows);
      },
    ),
    { ...RUNS, numRuns: 60 },
  );
});

test("an output's own reader keeps rows that are empty or spell the header", async () => {
  const files = fileReader();
  const options = { columns: { a: t.string, b: t.string } };
  const rows = [
    { a: "", b: "" },
    { a: "a", b: "b" },
    { a: " ", b: "\\n\n" },
  ];
  for (const format of [csv(options), tsv(options)]) {
    expect(
      await files.records(
        format.reader,
        written(
          format,
          rows.map((row): [typeof row] => [row]),
        ),
      ),
    ).toEqual(rows);
  }
});

test("TSV changes only the text that it must", async () => {
  expect(
    written(tsv(), [["C:\\dir\\", "a\tb\r\n", "\\t", 0.1 + 0.2, 2n ** 70n, null, [1], true]]).toString(),
  ).toBe("C:\\dir\\\ta\\tb\\r\\n\t\\\\t\t0.30000000000000004\t1180591620717411303424\t\t[1]\ttrue\n");
  expect(await fileReader().records(tsv(), 'C:\\temp\t"x"')).toEqual([["C:\\temp", '"x"']]);
  for (const value of [NaN, new Date(NaN), "😀".slice(1), () => 1]) {
    expect(() => written(tsv(), [[value]])).toThrow("cannot be written");
  }
});

test("text stays text in a spreadsheet, and numbers stay numbers", () => {
  expect(written(csv(), [["=1+1", " @x", "+44 20", "-2+3", -5, "-5.25", "it's"]]).toString()).toBe(
    `"'=1+1","' @x","'+44 20","'-2+3",-5,-5.25,it's\n`,
  );
});

test("write takes an object or the fields, and checks them", () => {
  const format = csv({ columns: { id: t.int, note: t.optional(t.string) } });
  expect(written(format, [[{ id: 1 }], [2, "b"]]).toString()).toBe("id,note\n1,\n2,b\n");
  expect(writtenPair(format, 3, "c").toString()).toBe("id,note\n3,c\n");
  expect(() => written(format, [[1.5, "a"]])).toThrow("In the column id: 1.5 does not fit t.int");
  // @ts-expect-error There are two columns.
  expect(() => written(format, [[1, "a", "b"]])).toThrow("3 fields");
  // @ts-expect-error The id is needed.
  expect(() => written(format, [[{ note: "a" }]])).toThrow("In the column id");
});

test.each([
  "id,firstName,day\n1,Ada,2025-07-31",
  "\ufeffID;First Name;Day\r\n1;Ada;31.07.2025\r\n;;\r\n\r\n",
  "Staff,,,\n\nday,extra,first_name,id\n31 Jul 2025,x,Ada,1.0\n",
  'id, firstName, day\n 1, Ada, "July 31, 2025"\n',
  "id|firstName|day|\n1|Ada|2025-07-31T02:00+02:00\nid|firstName|day|\n",
])("a file saved as %j gives the clean result", async (content) => {
  const records = await fileReader().records(csv({ columns, dateOrder: "dmy" }), content, 5);
  expectTypeOf(records).toEqualTypeOf<{ id: number; firstName: string; day: Date }[]>();
  expect(records).toEqual([ADA]);
});

test("a compressed table has a header too", async () => {
  const content = gzipSync("id\tfirstName\tday\n1\tAda\t2025-07-31\n");
  expect(await fileReader().records(tsv({ columns }), content, WHOLE, "in.gz")).toEqual([ADA]);
});

test.each([
  ["id,name,day\n", "no column 'firstName'. It has 'id', 'name', 'day'"],
  ['"id";"name";"day"\n', "no column 'firstName'. It has 'id', 'name', 'day'"],
  ["id,firstName,day\n1.23457E+11,Ada,2025-07-31", "exponent"],
  ["id,firstName,day\n1,Ada,31 Jul 2025 2:30 PM PDT", "zone's name"],
  ["id,firstName,day\n1,Ada,31 Jul 2025 14:30 PM", "a real date"],
  ["id,id,firstName,day\n", "more than once"],
  ["1,Ada,2025-07-31\nid,firstName,day\n", "looks like data"],
  ["id,firstName,day\n1,Ada,01/02/2025", "dateOrder"],
  ["id,firstName,day\n1,Ada,2025-02-30", "a real date"],
  ["id,firstName,day\n,Ada,2025-07-31", "t.optional(t.int)"],
  ["id,firstName,day\n1.000,Ada,2025-07-31", "decimal"],
  ["id,firstName,day\n9007199254740993,Ada,2025-07-31", "t.bigint"],
  ["id,firstName,day\n1,Lovelace, Ada,2025-07-31", "4 fields, but the header has 3"],
  ['id,firstName,day\n1,"Ada,2025-07-31\n', "never closed"],
  ['id,firstName,day\n1,"A"da,2025-07-31\n', "after its closing quote"],
])("%j is refused with its cause", async (content, cause) => {
  expect(await fileReader().refusal(csv({ columns }), content)).toContain(cause);
});

test.each([
  "Name,\nid,name\n1,Ann",
  "Name,\nname,id\nAnn,1",
  "Name,,\nAs of July,,\n\nid,name,age\n1,Ann,30",
  "Name\nid;name\n1;Ann",
  "Report: sales, name, 2025\nname,x,y\nAnn,1,2",
])("the title of %j is not taken for its header", async (content) => {
  expect(await fileReader().refusal(csv({ columns: { name: t.string } }), content)).toContain(
    "either may be the header",
  );
});

test.each([
  ["day,shop,city\nMon,A,B\nTotal,,", "might be a total"],
  ['"day","shop","city"\n"Grand Total:","",""', "might be a total"],
  ["day,shop,city\nTotal for July,A,B", "might be a total"],
  ["id,day,shop,city\n,Total,A,B", "might be a total"],
  ["shop,city\nA,B\nSHOP,City", "might be a header"],
  ['"shop","city"\n"A","B"\n\ufeff"shop","city"', "might be a header"],
  ["shop,city\nA,B\nCity,Shop", "in another order"],
  ["id,shop,city\n1,A,B\ncity,id,shop", "in another order"],
  ["shop,city\nA,B\nExported by the till", "footer"],
])("the last row of %j is not taken for data", async (content, cause) => {
  expect(await fileReader().refusal(csv({ columns: { shop: t.string, city: t.string } }), content)).toContain(
    cause,
  );
});

test("a job that reads a total's label gets the row", async () => {
  const format = csv({ columns: { firm: t.string } });
  expect(await fileReader().records(format, "firm,staff\nTotal,9")).toEqual([{ firm: "Total" }]);
});

test("a name that starts as a total does is data, and so is a round number as R writes it", async () => {
  const format = csv({ columns: { seen: t.int } });
  expect(await fileReader().records(format, "film,seen\nTotal Recall,1.5e+07")).toEqual([
    { seen: 15_000_000 },
  ]);
});

test("a header with no declared columns may have empty cells", async () => {
  expect(await fileReader().records(csv({ header: true }), ",a,b\n0,x,1")).toEqual([["0", "x", "1"]]);
});

test("data may spell its column's name", async () => {
  const format = csv({ columns: { name: t.string } });
  expect(await fileReader().records(format, "id,name\n1,Name\nname,Ann")).toEqual([
    { name: "Name" },
    { name: "Ann" },
  ]);
});

test("a number's marks are never guessed", async () => {
  const files = fileReader();
  const prices = { item: t.string, price: t.number };
  expect(await files.refusal(csv({ columns: prices }), "item;price\na;1.234")).toContain("decimal");
  expect(await files.refusal(csv({ columns: prices }), "item;price\na;1,5")).toContain("decimal");
  expect(await files.refusal(csv({ columns: prices, delimiter: ";" }), "item;price\na;1.234")).toContain(
    "decimal",
  );
  expect(await files.refusal(csv({ columns: prices, decimal: "," }), "item;price\na;1.5")).toContain(
    "a point only groups thousands",
  );
  expect(await files.records(csv({ columns: prices, decimal: "," }), "item;price\na;1.234,5")).toEqual([
    { item: "a", price: 1234.5 },
  ]);
});

test("a row gives the same record or error whether its fields are bare or in quotes", async () => {
  const files = fileReader();
  const number = fc.stringMatching(/^[-+ ]?\d{0,17}(\.\d{0,6})?(\.|e1| )?$/);
  const word = fc.constantFrom("", " ", "a", "id", "id ", "é", "\\t");
  const row = fc.oneof(
    fc.tuple(word, number, word, number),
    fc.array(fc.oneof(word, number), { minLength: 2, maxLength: 5 }),
    fc.constant(["id", "whole", "unread", "real"]),
  );
  const declared = { real: t.optional(t.number), id: t.string, whole: t.optional(t.int) };
  await fc.assert(
    fc.asyncProperty(fc.array(row), fc.constantFrom(undefined, ".", ","), async (rows, decimal) => {
      const outcome = async (lines: string[]) => {
        const content = ["id,whole,unread,real", ...lines].join("\n");
        const { records, bad } = await files.read(csv({ columns: declared, decimal }), content);
        return { records, bad: bad.map(({ error, line }) => ({ error, line })) };
      };
      const filled = rows.filter((fields) => fields.join("").trim() !== "");
      expect(await outcome(filled.map((fields) => fields.join()))).toEqual(
        await outcome(filled.map((fields) => `"${fields.join('","')}"`)),
      );
    }),
    RUNS,
  );
});

test("decimals of any length are read as JavaScript reads them", async () => {
  const texts = fc.sample(fc.stringMatching(/^\d{1,12}(\.\d{0,9})?$/), { seed: 11, numRuns: 5000 });
  expect(await fileReader().records(csv({ columns: { n: t.number } }), ["n", ...texts].join("\n"))).toEqual(
    texts.map((text) => ({ n: Number(text) })),
  );
});

test("a column's name stays text", async () => {
  const name = '"]}; throw 1; ({"\\';
  const format = tsv({ columns: { [name]: t.int }, header: false });
  expect(await fileReader().records(format, "1\n")).toEqual([{ [name]: 1 }]);
});

test("a bad row has its first line and its text, and reading goes on", async () => {
  const content = 'id,note\n1,"a\nb"\nx,"c\r\nd"\nNA,NA\n';
  expect(
    await fileReader().read(csv({ columns: { id: t.optional(t.int), note: t.optional(t.string) } }), content),
  ).toMatchObject({
    records: [
      { id: 1, note: "a\nb" },
      { id: undefined, note: "NA" },
    ],
    bad: [{ line: 4, text: 'x,"c\r\nd"', error: expect.stringContaining("In the column id: 'x'") }],
  });
});

test("quotes that a spreadsheet may have put in a TSV file are never guessed at", async () => {
  const files = fileReader();
  const options = { columns: { id: t.int, note: t.string } };
  const content = 'id\tnote\n1\t"5"" disk"\n';
  expect(await files.refusal(tsv(options), content)).toContain("quotes: true");
  expect(await files.records(tsv({ ...options, quotes: true }), content)).toEqual([
    { id: 1, note: '5" disk' },
  ]);
  expect(await files.records(tsv({ ...options, quotes: false }), content)).toEqual([
    { id: 1, note: '"5"" disk"' },
  ]);
  for (const format of [tsv({ columns: { note: t.string } }), tsv()])
    expect(await files.refusal(format, 'note\n"two\nlines"\n')).toContain("quotes: true");
});

test("declared columns hold the fields that the same rows have as arrays, however they are quoted", async () => {
  const files = fileReader();
  const text = fc.string({
    unit: fc.constantFrom("a", "é", " ", '"', '""', ",", "'", "=", "\n"),
    maxLength: 3,
  });
  const field = fc.oneof(
    text,
    text.map((inner) => `"${inner}"`),
    fc.constantFrom("x", '"y"'),
  );
  const row = fc.tuple(field, field, field).map((fields) => fields.join());
  await fc.assert(
    fc.asyncProperty(fc.array(row), async (rows) => {
      const content = ["first,second,third", ...rows].join("\n");
      const named = await files.read(csv({ columns: { first: t.string, third: t.string } }), content);
      const arrays = await files.read(csv(), content);
      const whole = arrays.records.slice(1).filter((fields) => fields.length === 3);
      expect(named.records).toEqual(whole.map(([first, , third]) => ({ first, third })));
    }),
    { ...RUNS, numRuns: 500 },
  );
});

test.each([
  [
    csv({ header: false, columns: { shop: t.string, price: t.number } }),
    "A;1,5\nB;2,25\n",
    "separated by ';'",
  ],
  [csv({ header: true }), "shop;price\nA;1,5\n", "separated by ';'"],
  [csv(), "a\tb\nc\td\n", "separated by '\\t'"],
  [csv({ header: true }), "Sales,\n,\nshop,price\nA,1\n", "might be a title"],
  [csv({ header: true }), "shop,price\nSmith, John,1\n", "has 3 fields"],
  [tsv({ header: true }), 'id\tnote\n1\t"one\ntwo"\n', "has 1 field"],
  [csv({ columns: { price: t.int } }), "shop,price\nA,1\nA Total,1\n", "might be a total"],
  [csv({ columns: { at: t.date } }), "at\n2025-01-02 09:00-17:00\n", "does not fit t.date"],
  [csv({ columns: { at: t.date } }), "at\n2025-01-02 09:00-11:30 EST\n", "does not fit t.date"],
  [csv({ columns: { at: t.date } }), `at\n${"12:30 ok ".repeat(100_000)}\n`, "does not fit t.date"],
])("table %# is not read as something that it may not be", async (format, content, cause) => {
  await expect(fileReader().records(format, content)).rejects.toThrow(cause);
});

test.each([
  [
    csv(),
    "a,b;c\nd,e;f\n",
    [
      ["a", "b;c"],
      ["d", "e;f"],
    ],
  ],
  [csv({ delimiter: "," }), "1;2\n3;4\n", [["1;2"], ["3;4"]]],
  [csv(), `${"x".repeat(1.2e6)}\n`, [["x".repeat(1.2e6)]]],
  [csv({ header: true }), ",price\n0,5\n", [["0", "5"]]],
  [tsv({ columns: { name: t.optional(t.string), at: t.optional(t.date) } }), "name\tat\n\\N\tNaT\n", [{}]],
  [
    csv({ columns: { at: t.date } }),
    "at\n20250102T030405Z\n2025-01-02 04:04:05 +0100 CET\n",
    [{ at: new Date("2025-01-02T03:04:05Z") }, { at: new Date("2025-01-02T03:04:05Z") }],
  ],
])("table %# leaves no doubt", async (format, content, records) => {
  expect(await fileReader().records(format, content)).toEqual(records);
});
