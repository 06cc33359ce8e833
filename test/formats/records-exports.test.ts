// Tables as databases and data tools write them.
import { expect, test } from "vitest";
import { csv, t, tsv } from "../../src/job/api.ts";
import { fileReader } from "./records-driver.ts";

const columns = { name: t.string, city: t.string };
const HIVE = 'Al\x01"Heroes"\nBo\x01"Weird\nCy\x01Up\nDi\x0112"\n';

test("a quote that would swallow rows is doubted, until the job says what it is", async () => {
  const read = (quotes?: boolean) => csv({ columns, header: false, delimiter: "\x01", quotes });
  const cities = async (quotes: boolean) =>
    (await fileReader().records(read(quotes), HIVE)).map(({ city }) => city);
  expect(await fileReader().refusal(read(), HIVE)).toContain("quotes: false");
  expect(await cities(false)).toEqual(['"Heroes"', '"Weird', "Up", '12"']);
  expect(await cities(true)).toEqual(["Heroes", "Weird\nCy\x01Up\nDi\x0112"]);
});

test.each([
  ["Markdown", "| name | city |\n|------|:----:|\n| Ann  | Oslo |\n"],
  ["sqlcmd", "name  ,city  \n------,------\nAnn   ,Oslo  \n"],
])("the rule and the padding of %s are no data", async (_, content) => {
  expect(await fileReader().records(csv({ columns }), content)).toEqual([{ name: "Ann", city: "Oslo" }]);
});

test.each([
  ["psql's count", csv({ columns: { name: t.string } }), "name\nAnn\n(1 row)\n", "count of the rows"],
  ["pandas's margin", csv({ columns: { n: t.int } }), "city,n\nOslo,1\nAll,1\n", "might be a total"],
  ["quotes below a plain header", tsv({ columns }), 'name\tcity\n"Ann"\tOslo\n"Bo"\tRome\n', "quotes: true"],
  ["R's quotes", tsv({ header: true }), '"s"\t"n"\n"Ann"\t1\n', "quotes: true"],
  [
    "R's quotes with no header",
    tsv({ columns, header: false }),
    '"Ann"\t"Oslo"\n"Bo"\t"Rome"\n',
    "quotes: true",
  ],
])("%s is not taken for data", async (_, format, content, told) => {
  expect(await fileReader().refusal(format, content)).toContain(told);
});

test("a first row with a label beside its dashes is no rule", async () => {
  const records = await fileReader().records(csv({ columns: { score: t.string } }), ",score\nAnn,---\n");
  expect(records).toEqual([{ score: "---" }]);
});

test("dashes that the job calls missing are a row", async () => {
  const format = csv({ columns: { n: t.optional(t.int) }, missing: ["---"] });
  expect(await fileReader().records(format, "n\n---\n1\n")).toEqual([{ n: undefined }, { n: 1 }]);
});

test("a long cell keeps each of its quotes", async () => {
  const text = Array.from({ length: 40_000 }, (_, at) => `x${'"'.repeat(at % 4)}`).join("");
  const content = `name,city\n"${text.replaceAll('"', '""')}",Oslo\n`;
  expect(await fileReader().records(csv({ columns }), content)).toEqual([{ name: text, city: "Oslo" }]);
});

test("a database's escapes are undone", async () => {
  const format = tsv({
    columns: { id: t.int, note: t.optional(t.string) },
    header: false,
    unescape: "database",
  });
  const records = await fileReader().records(format, "1\t\\N\n2\tC:\\\\dir\\\\new\\n\\0\n");
  expect(records.map(({ note }) => note)).toEqual([undefined, "C:\\dir\\new\n\0"]);
});
