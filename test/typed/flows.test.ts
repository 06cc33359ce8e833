import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { ROOT } from "../support/sandbox.ts";
import { numbered, project } from "./project.ts";

const STALLS = `import { writeFileSync } from "node:fs";
  const stall = job({ async map(line, { args }) { writeFileSync(args[0], ""); await new Promise((done) => setTimeout(done, 100_000)); } });`;

function expectNoLeftovers(box, names) {
  expect(box.list()).toEqual(names);
  expect(readdirSync(box.temp)).toEqual([]);
}

test("typed and Streaming steps pass their outputs on, in a loop that tests a counter", async () => {
  const box = project(
    `const halve = job({ map(line, { write, count }) { const half = Number(line) >> 1; if (half > 1) count("N", "Large"); write(half); } });
    const total = job({ key: t.string, value: t.int, map: (line, { emit }) => emit("total", Number(line)), reduce: sum,
      output: records(t.tuple(t.string, t.int)) });
    const show = job({ input: outputOf(total), map: ([name, n], { write, args }) => write(name, n, ...args) });
    export default flow(async ({ input, run, streaming }) => {
      let numbers = await streaming({ input, mapper: "tr -d x", reducer: "NONE" });
      do numbers = await run(halve, { input: numbers }); while (numbers.counter("N", "Large") > 0);
      const summed = await run(total, { input: numbers });
      const args = [];
      for await (const [, n] of summed.records()) args.push(n * 10);
      return { numbers, shown: await run(show, { input: summed }, { args }) };
    });`,
    { in: "x8\nx9\nx2\n" },
  );
  await box.succeeds();
  expect([...box.parts("out/numbers"), ...box.parts("out/shown")]).toEqual(["1\n1\n0\n", "total\t2\t20\n"]);
  expectNoLeftovers(box, ["in", "job.ts", "out"]);
});

test("a Streaming step's scripts can call hadoop", async () => {
  const box = project(
    `export default flow(({ input, streaming }) => streaming({ input, mapper: "sh -c 'hadoop version | head -1'", reducer: "NONE" }));`,
    { in: "x\n" },
  );
  await box.succeeds();
  expect(box.parts()).toEqual([expect.stringMatching(/^Hadoop 3\.4\.2/)]);
});

test("steps that start together share the workers", async () => {
  const box = project(
    `const pid = job({ map: (line, { write }) => write(process.pid) });
    export default flow(async ({ input, run }) => {
      const [a, b] = await Promise.all([run(pid, { input }), run(pid, { input })]);
      return { a, b };
    });`,
    { in: "x\n" },
  );
  await box.succeeds("-i in --workers 1");
  expect(box.parts("out/a")).toEqual(box.parts("out/b"));
});

test("a failed step stops the rest", async () => {
  const box = project(
    `${STALLS} const broken = job({ name: "broken", map() { throw new Error("no good"); } });
    export default flow(async ({ input, run }) => (await Promise.all([run(stall, { input }), run(broken, { input })]))[0]);`,
    { in: "x\n" },
  );
  const shown = await box.fails(`-i in --workers 2 -- ${box.temp}/../started`);
  for (const part of ["no good", "the step broken", "in, line 1"]) expect(shown).toContain(part);
  expectNoLeftovers(box, ["in", "job.ts"]);
});

test("Ctrl-C stops a flow and leaves nothing", async () => {
  const box = project(`${STALLS} export default flow(({ input, run }) => run(stall, { input }));`, {
    in: "x\n",
  });
  const { child, done } = box.startJob(`-i in -- ${box.path("started")}`);
  await vi.waitUntil(() => box.exists("started"), { timeout: 60_000 });
  child.kill("SIGINT");
  expect([130, "SIGINT"]).toContain((await done).status);
  expectNoLeftovers(box, ["in", "job.ts", "started"]);
});

async function runScript(box, body: string) {
  box.write(
    "main.mjs",
    `import { HowdahError, run } from ${JSON.stringify(join(ROOT, "dist/index.js"))}; ${body}`,
  );
  const { status, stdout, stderr } = await box.start(process.execPath, ["main.mjs"]).done;
  expect([status, stderr]).toEqual([0, ""]);
  return JSON.parse(stdout);
}

test("the library reports progress, statuses and counters, prints nothing and lets the process end", async () => {
  const box = project(
    `export default job({ key: t.int, value: t.int, reduce: count,
      map(line, { emit, count, status }) { status("at " + line); count("Own", "Lines"); emit(Number(line) % 2, 1); } });`,
    { in: numbered(5) },
  );
  const { events, counters } = await runScript(
    box,
    `const events = [];
    const { counters } = await run("job.ts", { input: "in", output: "out", reducers: 2, onEvent: (event) => events.push(event) });
    console.log(JSON.stringify({ events, counters }));`,
  );
  expect(counters.Own).toEqual({ Lines: 5 });
  expect(events.at(-1)).toMatchObject({ kind: "job-succeeded", done: { map: 1, reduce: 1 } });
  expect(JSON.stringify(events)).toContain("at 4");
  expect(box.parts()).toHaveLength(2);
  expect(box.parts().join("").match(/.+/g).toSorted()).toEqual(["0\t3", "1\t2"]);
});

test("the library refuses bad options, and stops at an AbortSignal", async () => {
  const box = project(`${STALLS} export default stall;`, { in: "x\n" });
  const failures = await runScript(
    box,
    `const stop = new AbortController();
    const base = { input: "in", output: "out", args: [${JSON.stringify(join(box.temp, "../started"))}] };
    const failures = [];
    for (const options of [
      { signal: stop.signal, onEvent: ({ kind }) => kind === "attempt-started" && setTimeout(() => stop.abort(), 50) },
      { onEvent({ kind }) { if (kind === "heartbeat" || kind === "memory") throw new HowdahError({ kind: "own" }); } },
      { signal: AbortSignal.abort() }, { output: undefined }, { input: undefined }, { workers: 0 }, { skipBad: -1 },
    ]) await run("job.ts", { ...base, ...options }).catch((error) => failures.push(error instanceof HowdahError && error.failure.kind));
    console.log(JSON.stringify(failures));`,
  );
  expect(failures).toEqual(["interrupted", "own", "interrupted", "usage", "usage", "usage", "usage"]);
  expectNoLeftovers(box, ["in", "job.ts", "main.mjs"]);
});

test("the records that a step sets aside reach the flow's output", async () => {
  const box = project(
    `const copy = job({ map(line, { write }) { if (line === "x") throw new Error("bad"); write(line); } });
    export default flow(async ({ input, run }) => run(copy, { input: await run(copy, { input }) }));`,
    { in: "a\nx\n" },
  );
  expect((await box.succeeds("-i in --skip-bad 1")).text).toBe("a\n");
  expect(JSON.parse(box.read("out/_skipped/01-job/input-part-00000"))).toMatchObject({
    line: 2,
    record: "x",
  });
});

test.each([
  `run(first, { input: "out" })`,
  `run(first, { input }, { files: { table: "out/part-00000" } })`,
  `streaming({ input: "out", mapper: "cut -c1" })`,
])("--overwrite spares a folder that a step reads by itself: %s", async (step) => {
  const box = project(
    `const first = job({ map: (line, { write }) => write(line[0]) });
    export default flow(({ input, run, streaming }) => ${step});`,
    { in: "x\n", "out/part-00000": "the only copy\n", "out/_SUCCESS": "" },
  );
  const { status, stderr } = await box.startJob("-i in --overwrite").done;
  expect(stderr).toMatch(/it holds out(\/part-00000)?, which the job reads/);
  expect(status).not.toBe(0);
  expect(box.parts()).toEqual(["the only copy\n"]);
});

test("the rows that a step puts in subfolders reach the next step, and its named outputs do not", async () => {
  const box = project(
    `const spread = job({ outputs: { aside: csv({ columns: { text: t.string } }) }, map(line, { write, writeTo, outputs }) {
      if (line === "c") write(line); else writeTo(line + "/deep", line);
      outputs.aside.write({ text: "no" });
    } });
    const copy = job({ map: (line, { write, args }) => write(line, ...args) });
    export default flow(async ({ input, run }) => {
      const rows = await run(spread, { input });
      const seen = [];
      for await (const row of rows.records()) seen.push(row);
      return run(copy, { input: rows }, { args: [seen.join("")] });
    });`,
    { in: "a\nb\nc\n" },
  );
  expect((await box.succeeds()).text).toBe("a\tabc\nb\tabc\nc\tabc\n");
});

test("runs with different keys for a store take turns, and leave no key in the caller's environment", async () => {
  const box = project(`export default job({ map: (line, { write }) => write(line) });`, { in: "x\n" });
  const { order, environment } = await runScript(
    box,
    `const order = [];
    const start = (output, key) => run("job.ts", { input: "in", output, settings: { "fs.s3a.secret.key": key },
      onEvent: ({ kind }) => kind.startsWith("job-") && order.push(key) });
    await Promise.all([start("a", "key-one"), start("b", "key-two"), start("c", "key-one")]);
    console.log(JSON.stringify({ order, environment: process.env }));`,
  );
  expect(order.join(" ")).toMatch(/^(key-one ){4}key-two key-two$|^key-two key-two( key-one){4}$/);
  expect(Object.values(environment).filter((value) => /key-(one|two)/.test(String(value)))).toEqual([]);
});

test.each([
  [0, "run(next, { input: first })", /a\t1\n[^]*ran with 0 reducers/],
  [1, "streaming({ input: first })", /written by records\(\), which a Streaming step cannot read/],
])("after a step with %d reducers, %s is refused", async (reducers, next, told) => {
  const box = project(
    `const total = job({ key: t.string, value: t.int, map: (line, { emit }) => emit(line, 1), reduce: sum,
      output: records(t.tuple(t.string, t.int)) });
    const next = job({ input: outputOf(total), map() {} });
    export default flow(async ({ input, run, streaming }) => {
      const first = await run(total, { input }, { reducers: ${reducers} });
      for await (const record of first.records()) console.log(record);
      return ${next};
    });`,
    { in: "a\n" },
  );
  expect(await box.fails()).toMatch(told);
});

test("lines pass unchanged from step to step, compressed or not", async () => {
  const box = project(
    `const grep = job({ output: lines({ compress: "gzip" }), map: (line, { write }) => line !== "x" && write(line) });
    const copy = job({ input: outputOf(grep), output: lines(), map: (line, { write }) => write(line) });
    export default flow(async ({ input, run }) => run(copy, { input: await run(grep, { input }) }));`,
    { in: "a\tC:\\temp\nx\n\n" },
  );
  expect((await box.succeeds()).text).toBe("a\tC:\\temp\n\n");
});

test("TSV fields pass unchanged from step to step", async () => {
  const fields = ["C:\\temp\\new", "x\ty", '"a, b"'];
  const box = project(
    `import { tsv } from "howdah"; const table = tsv({ columns: { text: t.string } });
    const first = job({ output: table, map: (line, { write }) => write(JSON.parse(line)) });
    const second = job({ input: table, output: jsonLines(), map: ({ text }, { write }) => write(text) });
    export default flow(async ({ input, run }) => run(second, { input: (await run(first, { input })).path }));`,
    { in: fields.map((field) => `${JSON.stringify(field)}\n`).join("") },
  );
  expect((await box.succeeds()).text).toBe(box.read("in"));
});

test("outputOf() reads a step with no reducers if its output reads back as lines", async () => {
  const box = project(
    `import { tsv } from "howdah";
    const total = job({ key: t.string, value: t.int, map: (line, { emit }) => emit(line, 1), reduce: sum, output: tsv() });
    const next = job({ input: outputOf(total), map: (line, { write }) => write(...line.split("\\t")) });
    export default flow(async ({ input, run }) => run(next, { input: await run(total, { input }, { reducers: 0 }) }));`,
    { in: "a\n" },
  );
  expect((await box.succeeds()).text).toBe("a\t1\n");
});

test.each([
  ["total = 5", "write(total)", "total"],
  ["++total", "write(helper())", "total"],
  ["[total, state.limit] = [1, 2]", "write(total)", "total"],
  ["fill()", "write(...table.keys())", "table"],
  ["fill()", "fill(); write(table.get(1))", undefined],
  ["table.set(1, 2)", "write(table.get(1))", "table"],
  ["state.seen[0] += 1", "write(state.seen[0])", "state.seen"],
  [
    "state.seen = []; total++",
    `const total = 1; write("the total", { total: state.limit }, total)`,
    undefined,
  ],
  ["total = 5", "total = 7; write(total)", undefined],
])("a flow that does %s, with a job that does %s", async (change, use, refused) => {
  const box = project(
    `let total = 0; const table = new Map(), state = { seen: [0], limit: 3 };
    function fill() { table.set(1, 7); }
    const inner = () => total, helper = () => inner();
    const step = job({ map(line, { write }) { ${use}; } });
    const innocent = job({ map() {} });
    export default flow(({ input, run }) => { ${change}; ${refused ? "run(innocent, { input });" : ""} return run(step, { input }); });`,
    { in: "a\n" },
  );
  if (refused) expect(await box.fails()).toContain(`The flow changes ${refused}, and a job reads it.`);
  else expect((await box.succeeds()).text).toMatch(/^(7|the total.*3.*1)\n$/);
});

test("a chain's steps are held to the rules of a job's own functions and formats", async () => {
  const jobs = `let least = 0;
    const sums = job({ key: t.string, value: t.int, map: (line, { emit }) => emit(line, 1), reduce: sum, output: csv() });
    const long = job({ input: chain(lines()).filter((line) => line.length > least), map() {} });
    const next = job({ input: chain(outputOf(sums)).map((row) => row), map() {} });`;
  const failure = (steps) =>
    project(`${jobs} export default flow(async ({ input, run }) => { ${steps} });`, { in: "a\n" }).fails();
  expect(await failure("least = 2; await run(long, { input });")).toContain("The flow changes least");
  expect(await failure("await run(next, { input: await run(sums, { input }, { reducers: 0 }) });")).toContain(
    "ran with 0 reducers",
  );
});

test("a flow says which input it never read", async () => {
  const box = project(`export default flow(({ input, streaming }) => streaming({ input }));`, { in: "x\n" });
  expect((await box.succeeds("-i in -i extra=in")).stderr).toContain("The flow never read -i extra=in.");
});

test("a step's misspelt option is refused", async () => {
  const box = project(`export default flow(({ input, streaming }) => streaming({ input, maper: "rev" }));`, {
    in: "x\n",
  });
  expect(await box.fails()).toContain("streaming() has no option 'maper'");
});

test.each([
  ["tsv({ columns })", "{ a: undefined, b: 1 }, { a: undefined }, { a: ' ' }", "tsv({ columns })"],
  [
    "csv({ columns })",
    "{ a: '---' }, { a: '\\\\N' }, { a: 'Total' }, { a: '(1 row)' }",
    "csv({ columns: { b: columns.b } })",
  ],
  ["jsonLines()", "[{ a: 1 }]", "jsonLines()"],
])("every row that a step writes as %s is a record of the next", async (output, rows, input) => {
  const box = project(
    `import { csv, jsonLines, tsv } from "howdah";
    const [columns, rows] = [{ a: t.optional(t.string), b: t.optional(t.int) }, [${rows}]];
    const first = job({ output: ${output}, map: (_, { write }) => rows.forEach((row) => write(row)) });
    const second = job({ input: ${input}, key: t.int, value: t.int, map: (_, { emit }) => emit(rows.length, 1), reduce: sum });
    export default flow(async ({ input, run }) => run(second, { input: await run(first, { input }) }));`,
    { in: "x\n" },
  );
  expect((await box.howdah("run", "job.ts", "-i", "in", "-o", "out")).status).toBe(0);
  expect(box.read("out/part-00000")).toMatch(/^(\d)\t\1\n$/);
});
