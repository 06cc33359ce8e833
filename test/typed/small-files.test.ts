import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { KIB, MIB } from "../../src/base/units.ts";
import { seeded } from "../../src/check/random.ts";
import { Configuration } from "../../src/config/configuration.ts";
import { rangesOf } from "../../src/formats/split.ts";
import type { TypedSplit } from "../../src/job/spec.ts";
import { packSmallFiles } from "../../src/plan/typed-packs.ts";
import { treeOf } from "../faults/rig.ts";
import { SPLIT_SIZE, numbered, project } from "./project.ts";

const UNPACKED = "-D howdah.pack.max.files=1";

function wholeFiles(count: number, bytes: number, input = "input"): TypedSplit[] {
  return Array.from({ length: count }, (_, at) => {
    const file = `file:/${input}/${at}`;
    return { file, shown: file, input, fileBytes: bytes, start: 0, length: bytes };
  });
}

test.each([
  ["a few files", wholeFiles(63, KIB), {}, 63],
  ["a thirty-second of the files", wholeFiles(640, KIB), {}, 32],
  ["256 files", wholeFiles(25_600, KIB), {}, 100],
  ["4 MiB", wholeFiles(640, MIB), {}, 160],
  ["large files", wholeFiles(640, 3 * MIB), {}, 640],
  ["pieces of files", wholeFiles(640, KIB).map((split) => ({ ...split, fileBytes: MIB })), {}, 640],
  ["two inputs", [...wholeFiles(1, KIB, "left"), ...wholeFiles(639, KIB, "right")], {}, 33],
  ["the tasks asked for", wholeFiles(640, KIB), { "mapreduce.job.maps": "64" }, 64],
  ["the files asked for", wholeFiles(640, KIB), { "howdah.pack.max.files": "2" }, 320],
])("packs are bounded by %s, and keep the order", (_, splits, settings, tasks) => {
  const conf = new Configuration();
  for (const [name, value] of Object.entries<string>(settings)) conf.set(name, value, "-D");
  const packs = packSmallFiles(splits, 16 * MIB, conf);
  expect(packs).toHaveLength(tasks);
  expect(packs.flatMap(rangesOf).map(({ file }) => file)).toEqual(splits.map(({ file }) => file));
});

/** Tables with headers of their own. Some are empty, compressed or large enough to cut, and some rows are bad. */
function tables(folder: string, seed: number): Record<string, string | Buffer> {
  const below = seeded(seed);
  const files = Array.from({ length: 72 }, (_, at) => {
    const order = below(2) ? [0, 1] : [1, 0];
    const row = (...fields: unknown[]) => order.map((field) => fields[field]).join();
    const rows = numbered(at === 40 ? 1500 : below(6), () =>
      row(`k${below(9)}`, below(40) ? below(99) : "x"),
    );
    const text = below(12) ? `${row("name", "size")}\n${rows}` : "";
    return below(5) ? [`${folder}/${at}.csv`, text] : [`${folder}/${at}.csv.gz`, gzipSync(text)];
  });
  return Object.fromEntries(files);
}

const INPUT = "input: csv({ columns: { name: t.string, size: t.int } })";

/** It shows all that a mapper can know of where it runs. */
const WATCHFUL = (reduction: string) => `import { mkdirSync } from "node:fs";
  let rows = 0;
  let opened;
  export default job({ ${INPUT}, key: t.string, value: t.string, ${reduction},
    outputs: { files: jsonLines({ compress: "gzip" }) },
    setup({ file }) {
      mkdirSync("own");
      opened = file;
    },
    map({ name, size }, { emit, count, task, file, offset }) {
      count("Rows", name);
      emit(name, [task, rows++, offset, size, file === opened].join());
    },
    cleanup({ stage, emit, outputs, file }) {
      if (stage === "reduce") return;
      emit("rows", String(rows));
      outputs.files.write({ file, rows });
    } });`;

const JOIN = (options: string) => `const side = { ${INPUT}, value: t.int,
    map: ({ name, size }, { emit, task }) => emit(name + size, task) };
  export default join({ key: t.string, left: { ...side, ${options} }, right: side,
    match: (key, left, right, { write }) => write(key, left, right) });`;

const FOLD = `export default job({ ${INPUT}, key: t.string, value: t.int, totalOrder: true,
  map: ({ name, size }, { emit }) => emit(name, size), reduce: [sum, count, mean] });`;

test.each([
  ["values in input order", WATCHFUL("reducers: 2"), "-i a"],
  [
    "a combiner",
    WATCHFUL(`combine: (key, all, { emit }) => emit(key, [...all].join(" ")),
    reduce: (key, all, { write }) => write(key, [...all].join(" "))`),
    "-i a",
  ],
  ["no reducers", WATCHFUL("reducers: 0"), "-i a"],
  ["folds in a total order", FOLD, "-i a -r 2"],
  ["a join", JOIN(""), "-i left=a -i right=b"],
  ["a broadcast join", JOIN("broadcast: true"), "-i left=a -i right=b"],
])("packed files give the files and counters of unpacked ones: %s", async (title, source, words) => {
  const box = project(source, { ...tables("a", title.length), ...tables("b", 100 + title.length) });
  async function outcome(options: string) {
    const { stdout } = await box.succeeds(`${words} ${SPLIT_SIZE}=4000 --skip-bad 999 --json ${options}`);
    const { counters } = JSON.parse(stdout);
    const framework = counters["Map-Reduce Framework"];
    const counts = ["Map input records", "Map output records", "Map skipped records"].map(
      (name) => framework[name],
    );
    const result = { files: treeOf(box, "out"), own: counters.Rows, counts };
    return { tasks: counters["Job Counters"]["Launched map tasks"], result };
  }
  const [packed, unpacked] = [await outcome("--workers 2"), await outcome(`--overwrite ${UNPACKED}`)];
  expect(packed.tasks).toBeLessThan(0.6 * unpacked.tasks);
  expect(packed.result.counts[2]).toBeGreaterThan(0);
  expect(packed.result).toEqual(unpacked.result);
});

/** in/100 to in/195, three to a task. */
const NUMBERS = Object.fromEntries(Array.from({ length: 96 }, (_, at) => [`in/${100 + at}`, "1\n2\n"]));
const ONCE = "-i in -D mapreduce.map.maxattempts=1";

const summing = (more = "") => `import fs from "node:fs";
  export default job({ key: t.string, value: t.int, reduce: sum, ${more}
    map: (line, { emit }) => emit("total", Number(line)) });`;

test("a bad record is placed in its own file, and so is its replay", async () => {
  const box = project(summing(), { ...NUMBERS, "in/104": "1\nx\n" });
  expect(await box.fails(ONCE)).toMatch(/in\/104, line 2[^]*replay \w+_m_000001_0/);
  expect((await box.howdah("replay", "last")).stderr).toContain("in/104, line 2");
});

test("a failure of setup names the task and the file", async () => {
  const box = project(
    summing(`setup({ file }) { if (file.endsWith("104")) throw new Error("no"); },`),
    NUMBERS,
  );
  expect(await box.fails(ONCE)).toContain("map task 1, reading in/104");
});

test.each([
  ["process.exit(3)", /called process.exit\(3\)[^]*in\/104\b[^]*job\.ts:\d/],
  ["void Promise.reject(new Error('no'))", /nothing awaited[^]*in\/104\b/],
  ["process.kill(process.pid, 'SIGKILL')", /ended by SIGKILL[^]*in\/103 or another of the task's 3 files/],
])("a worker that ends by %s says what it was reading", async (ending, message) => {
  const box = project(summing(`setup({ file }) { if (file?.endsWith("104")) { ${ending}; } },`), NUMBERS);
  expect(await box.fails(ONCE)).toMatch(message);
});

test("a change to any file of a task fails the job", async () => {
  const change = `cleanup({ file }) { if (file?.endsWith("104")) fs.appendFileSync(file, "3\\n"); },`;
  expect(await project(summing(change), NUMBERS).fails(ONCE)).toContain(
    "in/104 changed while the job was running",
  );
});

test("--resume reuses whole tasks, unless one of their files has changed", async () => {
  const gate = `setup({ stage, args }) {
    if (stage === "map" || fs.existsSync(args[0])) return;
    throw new Error("closed");
  },`;
  const box = project(summing(gate), NUMBERS);
  const words = `-i in -D mapreduce.reduce.maxattempts=1 --resume -- ${box.path("open")}`;
  await box.fails(words);
  expect(await box.fails(words)).toContain("reused 32 of 32 map tasks");
  box.write("in/104", "5\n2\n");
  box.write("open", "");
  expect((await box.succeeds(words)).text).toBe("total\t292\n");
});

test("a flow does not overwrite a folder with a file from the middle of a task", async () => {
  const box = project(
    `const copy = job({ map: (line, { write }) => write(line) });
    export default flow(({ input, run }) => run(copy, { input: ["in/100", "out/part-00000", ...input] }));`,
    { ...NUMBERS, "out/part-00000": "the only copy\n", "out/_SUCCESS": "" },
  );
  expect((await box.startJob("-i in --overwrite").done).stderr).toContain("which the job reads");
  expect(box.parts()).toEqual(["the only copy\n"]);
});
