import { expect, test } from "vitest";
import { chain, count, csv, job, join, jsonLines, lines, max, min, sum, t, topK } from "../../src/index.ts";
import { Groups } from "../../src/job/engine/groups.ts";
import { runJob } from "../../src/testing.ts";
import { written } from "../formats/records-driver.ts";
import { sandbox } from "../support/sandbox.ts";
import { project } from "./project.ts";

const DAY_MS = 86_400_000;
const numbers = { key: t.string, value: t.int, map: ([key, value], { emit }) => emit(key, value) };
const textOf = async (spec, records) => (await runJob(job(spec), records)).text;

test("a custom key is encoded once, whichever type its column has", async () => {
  const day = t.custom({
    as: t.int,
    encode: (date: Date) => +date / DAY_MS,
    decode: (days) => new Date(days * DAY_MS),
  });
  for (const type of [day, t.optional(day), t.int]) {
    const spec = { ...numbers, key: day, reduce: sum, output: csv({ columns: { day: type, total: t.int } }) };
    expect(await textOf(spec, [[new Date(9 * DAY_MS), 1]])).toBe("day,total\n9,1\n");
  }
});

test("folds and fields never go under each other's names", async () => {
  const output = csv({ columns: { key: t.string, low: t.int, high: t.int } });
  const records = [
    ["k", 1],
    ["k", 2],
  ];
  expect(await textOf({ ...numbers, output, reduce: { low: min, high: max } }, records)).toBe(
    "key,low,high\nk,1,2\n",
  );
  await expect(textOf({ ...numbers, output, reduce: { high: max, low: min } }, records)).rejects.toThrow(
    "low would get high",
  );
  const value = t.struct({ high: t.int, low: t.int });
  await expect(textOf({ ...numbers, output, value }, [["k", { low: 1, high: 2 }]])).rejects.toThrow(
    "low would get high",
  );
});

test.each([
  [{ High: t.int, Low: t.int }, { low: min.of("x"), high: max.of("y") }, "High would get low"],
  [{ y: t.int, x: t.int }, [sum.of("x"), sum.of("y")], "y would get x"],
  [{ n: t.int, top: t.int }, { top: topK(1).of("x"), n: count }, "n would get top"],
])("columns %# are told from folds by any spelling, and by their fields", async (columns, reduce, cause) => {
  const [value, output] = [t.struct({ x: t.int, y: t.int }), csv({ columns: { key: t.string, ...columns } })];
  await expect(textOf({ ...numbers, value, reduce, output }, [["k", { x: 1, y: 2 }]])).rejects.toThrow(cause);
});

class Money {
  #parts;
  constructor(parts) {
    this.#parts = parts;
  }
  static type = t.custom({
    as: t.tuple(t.string, t.int),
    encode: (money) => money.#parts,
    decode: (parts) => new Money(parts),
  });
}

test("a missing value of a custom type keeps later columns in their places", async () => {
  const [price, value] = [new Money(["EUR", 5]), t.tuple(t.optional(Money.type), t.int)];
  const records = [
    ["a", [price, 1]],
    ["b", [undefined, 2]],
  ];
  expect(await textOf({ ...numbers, value }, records)).toBe('a\t["EUR",5]\t1\nb\t\t2\n');
  const best = { ...numbers, value: Money.type, reduce: [topK(2), count] };
  expect(await textOf(best, [["a", price]])).toBe("a\tEUR\t5\t\t\t1\n");
});

test("an object with only private fields is not written as {}", async () => {
  const spec = { output: jsonLines(), map: (money, { write }) => write(money) };
  await expect(textOf(spec, [new Money(["EUR", 5])])).rejects.toThrow("toJSON");
});

test("a fold as the combiner keeps the keys of a group apart", async () => {
  const spec = { ...numbers, key: t.tuple(t.string, t.int), groupBy: 1, combine: sum };
  const records = [2, 1, 2].map((second) => [["a", second], 10]);
  expect(await textOf(spec, records)).toBe("a\t1\t10\na\t2\t20\n");
});

test("a total order's sample leaves runJob's records as they were", async () => {
  const sorting = job({ ...numbers, totalOrder: true, map: (row, { emit }) => emit("k", (row.n *= 10)) });
  expect((await runJob(sorting, [{ n: 2 }], { reducers: 2 })).text).toBe("k\t20\n");
});

test("every line that a broken quote takes in counts against --skip-bad", async () => {
  const code = `export default job({ input: csv(), map: (row, { write }) => write(...row) });`;
  const box = project(code, { in: 'a,1\n"b,2\nc,3\nd,4\n' });
  expect((await box.startJob("-i in --skip-bad 2").done).stderr).toContain("takes in 3 lines");
  expect((await box.startJob("-i in --skip-bad 3").done).stderr).toContain("set 3 records aside");
});

test("JSON may nest as deep as its limits say, and no deeper", async () => {
  const nested = (levels) => JSON.parse(`${"[".repeat(levels)}1${"]".repeat(levels)}`);
  const shuffled = (levels) =>
    textOf({ ...numbers, value: t.json(), reduce: count }, [["k", nested(levels)]]);
  expect(await shuffled(1000)).toBe("k\t1\n");
  await expect(shuffled(1001)).rejects.toThrow("1000 levels");
  expect(written(jsonLines(), [[nested(500)]])).toHaveLength(1002);
  expect(() => written(jsonLines(), [[nested(501)]])).toThrow("500 levels");
});

test("a short topK keeps later columns in their places", async () => {
  expect(await textOf({ ...numbers, reduce: [topK(3), count] }, [["k", 5]])).toBe("k\t5\t\t\t1\n");
  expect(await textOf({ ...numbers, reduce: topK(3) }, [["k", 5]])).toBe("k\t5\n");
  const output = csv({ columns: { key: t.string, first: t.int, second: t.optional(t.int) }, header: false });
  expect(await textOf({ ...numbers, output, reduce: topK(2) }, [["k", 5]])).toBe("k,5,\n");
});

test.each([
  ["errors", "belongs to another"],
  ["errors/x", "belongs to another"],
  ["😀".slice(1), "whole characters"],
  ["é".repeat(128), "255 bytes"],
])("writeTo refuses the folder %j", async (folder, cause) => {
  const spec = { outputs: { errors: jsonLines() }, map: (name, { writeTo }) => writeTo(name, 1) };
  await expect(textOf(spec, [folder])).rejects.toThrow(cause);
});

test("what is left of a record that failed in an output chain does not reach the next", () => {
  const format = chain<string>()
    .flatMap((line) => line.split(" "))
    .map((word) => [BigInt(word)])
    .intoRows();
  const forgiving = {
    ...format,
    start(append, context) {
      const writer = format.start(append, context);
      expect(() => writer.write(["x 2"])).toThrow("Cannot convert x");
      return writer;
    },
  };
  expect(written(forgiving, [["10 11"]]).toString()).toBe("10\n11\n");
});

test.each([true, false])("match gets what the types store, with broadcast: %s", async (broadcast) => {
  const box = sandbox({
    left: "ann\n",
    right: "ANN\n",
    "job.ts": `import { join, t } from "howdah";
      export default join({
        key: t.custom({ as: t.string, encode: (name) => name.toLowerCase(), decode: (name) => name }),
        left: { value: t.int, broadcast: ${broadcast}, map: (line, { emit }) => emit(line, 1) },
        right: { value: t.struct({ n: t.int }), map: (line, { emit }) => emit(line, { n: 2, secret: 3 }) },
        match: (key, left, right, { write }) => write(key, right),
      });`,
  });
  await box.howdah("run", "job.ts", "-i", "left=left", "-i", "right=right", "-o", "out");
  expect(box.read("out/part-00000")).toBe('ann\t{"n":2}\n');
});

test("a broadcast join hands over each value as it was decoded, and no change to it lasts", async () => {
  const box = project(
    `const decoded = new WeakSet();
    const value = t.custom({ as: t.bytes, encode: ({ bytes }) => bytes,
      decode(bytes) { const made = { bytes }; decoded.add(made); return made; } });
    export default join({ key: t.string,
      left: { value, broadcast: true, map: (line, { emit }) => emit(line, { bytes: Uint8Array.of(7) }) },
      right: { value: t.int, map: (line, { emit }) => emit(line, 1) },
      match: (key, left, right, { write }) => write(decoded.has(left), left.bytes[0]++) });`,
    { a: "k\n", b: "k\nk\n" },
  );
  expect((await box.succeeds("-i left=a -i right=b")).text).toBe("true\t7\ntrue\t7\n");
});

test("jobs that share a fold each fold by their own type", async () => {
  const [ints, texts] = [t.int, t.string].map((value) => job({ ...numbers, value, reduce: max }));
  expect(
    (
      await runJob(ints, [
        ["k", 9],
        ["k", 10],
      ])
    ).text,
  ).toBe("k\t10\n");
  expect(
    (
      await runJob(texts, [
        ["k", "9"],
        ["k", "10"],
      ])
    ).text,
  ).toBe("k\t9\n");
});

test("with no reducers, a job that has one writes TSV", async () => {
  const summing = job({ ...numbers, reduce: sum, output: jsonLines() });
  expect((await runJob(summing, [["k", 1]], { reducers: 0 })).text).toBe("k\t1\n");
});

test.each([0, 1])("a struct's other properties are left out, with %i reducers", async (reducers) => {
  const stripping = job({ ...numbers, value: t.struct({ n: t.int }), output: jsonLines() });
  const { text } = await runJob(stripping, [["k", { n: 1, secret: 2 }]], { reducers });
  expect(text).toBe('{"key":"k","value":{"n":1}}\n');
});

test("match may change an instance of a custom type's class", async () => {
  const value = t.custom({ as: t.string, encode: (url: URL) => url.href, decode: (href) => new URL(href) });
  const side = { value, map: (href, { emit }) => emit(1, new URL(href)) };
  const match = (_key, left, right, { write }) => write((left.pathname += "l"), (right.pathname += "r"));
  const hrefs = ["file:///", "file:///"];
  const { text } = await runJob(join({ key: t.int, left: side, right: side, match }), {
    left: hrefs,
    right: hrefs,
  });
  expect(text).toBe("/l\t/r\n".repeat(4));
});

test("an empty main output has its part, though a named output shares its format", async () => {
  const output = csv({ columns: { n: t.int } });
  const spec = { output, outputs: { odd: output }, map: (n, { outputs }) => outputs.odd.write(n) };
  expect(await textOf(spec, [1])).toBe("n\n");
});

test("a chain's flatMap does not take a string for its characters", async () => {
  const input = chain(lines()).flatMap((line) => (line ? line : []));
  await expect(textOf({ input, map: (line, { write }) => write(line) }, ["ab"])).rejects.toThrow(
    "[record] for one",
  );
});

test("a failed read of the shuffle fails again, if a reducer catches it", () => {
  const failing = (function* () {
    yield* [];
    throw new Error("EIO");
  })();
  const groups = new Groups(undefined as never, failing);
  for (let tries = 0; tries < 2; tries++) expect(() => groups.nextRecord()).toThrow("EIO");
});

test("runJob gives a broadcast join's rows in the large side's order, whatever the reducers", async () => {
  const side = { value: t.int, map: numbers.map };
  const match = async (key, left, right, { write }) => write(key, left, right);
  const lookup = join({
    kind: "left",
    key: t.string,
    left: side,
    right: { ...side, broadcast: true },
    match,
  });
  const input = {
    left: [
      ["b", 1],
      ["a", 2],
    ],
    right: [["a", 3]],
  };
  for (const reducers of [0, 2])
    expect((await runJob(lookup, input, { reducers })).text).toBe("b\t1\t\na\t2\t3\n");
});

test("a try around emit does not hide a broadcast join's failed match", async () => {
  const side = {
    value: t.int,
    map(key, { emit }) {
      try {
        emit(key, 1);
      } catch {}
    },
  };
  const lookup = join({
    key: t.int,
    left: side,
    right: { ...side, broadcast: true },
    match: () => BigInt("x"),
  });
  await expect(runJob(lookup, { left: [1], right: [1] })).rejects.toThrow("match threw SyntaxError");
});

test("runJob drops what a total order's sample wrote, and refuses a misspelt option", async () => {
  const sorting = job({ ...numbers, totalOrder: true, map: (line, { write }) => write(line) });
  expect((await runJob(sorting, ["a"], { reducers: 2 })).text).toBe("a\n");
  await expect(runJob(sorting, [], { reducer: 2 })).rejects.toThrow("runJob() has no option 'reducer'");
});

test("folds with no names go by their kinds, where the columns do", async () => {
  const rowOf = (reduce, columns) =>
    textOf({ ...numbers, reduce, output: csv({ columns: { key: t.string, ...columns } }) }, [["k", 5]]);
  await expect(rowOf([min, max], { max: t.int, min: t.int })).rejects.toThrow("max would get min");
  expect(await rowOf([sum, count], { count: t.int, rows: t.int })).toBe("key,count,rows\nk,5,1\n");
});

test("a custom type's private state is not lost inside JSON", async () => {
  class Price {
    currency = "EUR";
    #cents;
    constructor(cents) {
      this.#cents = cents;
    }
    get cents() {
      return this.#cents;
    }
  }
  const money = t.custom({
    as: t.int,
    encode: (amount: Price) => amount.cents,
    decode: (cents) => new Price(cents),
  });
  const spec = { ...numbers, value: money, output: jsonLines(), reduce: { most: max, top: topK(1), count } };
  expect(await textOf(spec, [["k", new Price(7)]])).toBe(
    '{"key":"k","value":{"most":7,"top":[7],"count":1}}\n',
  );
  expect(await textOf({ ...numbers, value: t.array(money) }, [["k", [new Price(7)]]])).toBe("k\t[7]\n");
});

test.each([[["a", 1]], [new Map([["n", 1]])], [Promise.resolve({ n: 1 })]])(
  "%o is not a struct whose fields are missing",
  async (value) => {
    const spec = { ...numbers, value: t.struct({ n: t.optional(t.int) }) };
    await expect(textOf(spec, [["k", value]])).rejects.toThrow("does not fit t.struct");
  },
);

test("intoRows refuses a record that is no array", async () => {
  const output = chain()
    .map(([key, value]) => ({ key, value }))
    .intoRows();
  await expect(textOf({ ...numbers, output }, [["k", 1]])).rejects.toThrow("end the chain with into(format)");
});

test.each([sum, topK(1)])(
  "a key that its type cannot decode is blamed on that, under fold %#",
  async (reduce) => {
    const key = t.custom({ as: t.string, encode: String, decode: (text) => JSON.parse(text) });
    await expect(
      textOf({ ...numbers, key, reduce }, [
        ["1", 1],
        ["x", 1],
      ]),
    ).rejects.toMatchObject({
      failure: { place: expect.stringContaining("the key that was being decoded") },
    });
  },
);

test("a test of a total order maps each record once, and a job with no key cannot have one", async () => {
  const seen = new Set();
  const map = (word, { emit }) => seen.has(word) || emit(word, seen.add(word).size);
  expect(await textOf({ ...numbers, map, totalOrder: true, reducers: 2 }, ["b", "a", "b"])).toBe(
    "a\t2\nb\t1\n",
  );
  expect(() => job({ map() {}, totalOrder: true })).toThrow("key is undefined");
});

test("--skip-bad takes each row as it was when written, and takes back those before a refused one", async () => {
  const box = project(
    `import { sequenceFile, tsv } from "howdah";
    class Tally { #n = 0; get n() { return this.#n; } add() { this.#n++; } toJSON() { return [this.#n]; } }
    const tally = t.custom({ as: t.int, encode: (own) => own.n, decode: String });
    const formats = {
      json: jsonLines(), plain: tsv(), comma: csv({ delimiter: ";", decimal: "," }), table: csv({ columns: { n: t.int } }),
      binary: records(tally), chained: chain().map((own) => String(own.n)).into(lines()),
    };
    export default job({ outputs: { ...formats, pairs: sequenceFile({ key: tally, value: t.int }) },
      map(line, { outputs, write, writeTo }) {
        for (const own = new Tally(); own.n < 2; own.add()) {
          for (const name in formats) outputs[name].write(own);
          outputs.pairs.write(own, 1);
          writeTo(line, own);
        }
        write(Number(line));
      } });`,
    { in: "7\nx\n8\n", good: "7\n8\n" },
  );
  const filesAfter = async (words: string) => {
    await box.succeeds(words);
    const folders = box.list("out").filter((name) => !/^(_|part-)/.test(name));
    return Object.fromEntries(
      ["", ...folders].map((name) => [name, box.read(`out/${name}/part-00000`, "latin1")]),
    );
  };
  const clean = await filesAfter("-i good");
  expect([clean.json, clean.table]).toEqual(["[0]\n[1]\n[0]\n[1]\n", "n\n0\n1\n0\n1\n"]);
  expect(await filesAfter("-i in --skip-bad 1 --overwrite")).toEqual(clean);
});

test("an output chain that keeps nothing is pointed out", async () => {
  const box = project(
    `export default job({ output: chain().filter(() => false).into(lines()), map: (line, { write }) => write(line) });`,
    { in: "x\n" },
  );
  expect((await box.succeeds()).stderr).toContain("its chain got 1 record and kept none");
});

test.each([1, 2, 7, 50_000])("topK(%i) keeps the largest of rising and of scattered values", async (size) => {
  for (const step of [1, 7919]) {
    const values = Array.from({ length: Math.max(3 * size + 1, 100) }, (_, at) => (at * step) % 100_003);
    const map = (_, { emit }) => values.forEach((value) => emit("k", value));
    const text = await textOf({ ...numbers, map, reduce: topK(size) }, [""]);
    expect(
      text ===
        `k\t${values
          .toSorted((a, b) => b - a)
          .slice(0, size)
          .join("\t")}\n`,
    ).toBe(true);
  }
});

test("--skip-bad takes back the pairs before one that the output refuses", async () => {
  const box = project(
    `export default job({ key: t.string, value: t.number, output: csv({ columns: { k: t.string, v: t.int } }),
      map: (line, { emit }) => line.split(" ").forEach((word) => emit("k", Number(word))) });`,
    { in: "1 2\n3 4.5\n" },
  );
  expect((await box.succeeds("-i in -r 0 --skip-bad 1")).text).toBe("k,v\nk,1\nk,2\n");
});
