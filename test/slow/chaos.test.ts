// Kills real workers, scripts and coordinators at seeded moments. CHAOS_RUNS sets how many runs, and
// CHAOS_SEED the first one's seed.
import { readdirSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { afterAll, expect, test, vi } from "vitest";
import { unfailing } from "../../src/base/errors.ts";
import { ProcessTable, isAlive } from "../../src/base/process-tree.ts";
import { type Box, CAT, JOB, define } from "../engine/job.ts";
import { startHowdah, treeOf } from "../faults/rig.ts";
import { randomBelow } from "../support/records.ts";
import { sandbox } from "../support/sandbox.ts";

const { CHAOS_RUNS = 20, CHAOS_SEED = 1 } = process.env;
const OLD = { _SUCCESS: "", "part-00000": "old\n" };
const COUNTING = `import { flow, job, sum, t } from "howdah";
  const counting = job({ key: t.string, value: t.int, reduce: sum, map(line, { emit, count }) {
    count("Chaos", "Lines");
    for (const word of line.split("\\t")) emit(word.slice(0, 4), 1);
  } });`;
const CODE = {
  "map.sh": `#!/bin/sh
    set -e
    out=\${mapreduce_task_output_dir#file:}; mkdir -p $out
    echo reporter:counter:Chaos,Tasks,1 >&2; echo once >> $out/side-$mapreduce_task_partition
    awk '{ print substr($1, 1, 4) "\\t1" }'`,
  "sum.awk": `$1 "" != key { if (NR > 1) print key "\\t" n; key = $1 ""; n = 0 } { n += $2 } END { print key "\\t" n }`,
  "job.ts": `${COUNTING} export default counting;`,
  "flow.ts": `${COUNTING} export default flow(async ({ input, run, streaming }) => {
    const counts = await run(counting, { input }, { name: "count", reducers: 2 });
    const swapped = await streaming({ input: counts, mapper: "awk '{ print $2, $1 }'", reducer: "uniq" });
    return { counts, again: await run(counting, { input: swapped }, { name: "again" }) };
  });`,
};
const SUM = "awk -f sum.awk";
const SCRIPTS = [...JOB, "-mapper", "sh map.sh", "-combiner", SUM, "-reducer", SUM, "-numReduceTasks", "3"];
const typed = (file: string) => ["run", file, "-i", "in", "-o", "out", "-r", "2"];
const JOBS = [
  { name: "scripts", lines: 20_000, args: SCRIPTS },
  { name: "a tiny job", lines: 100, args: SCRIPTS },
  { name: "a sort in ranges", lines: 50_000, args: [...JOB, ...CAT] },
  { name: "a typed job", lines: 10_000, args: typed("job.ts") },
  { name: "a flow", lines: 5000, args: typed("flow.ts") },
];
const BLOWS = ["children", "SIGKILL", "children", "SIGINT", "SIGKILL", "SIGTERM", "both"] as const;
const FLAGS = ["--overwrite", "--json", "--workers", "3", ...define({ "mapreduce.map.speculative": "true" })];

type Job = (typeof JOBS)[number];

function boxFor({ lines }: Job) {
  const below = randomBelow(lines);
  const text = () =>
    Array.from({ length: lines }, () => `${below(1e9)}\t${`${below(1e9)}`.repeat(6)}\n`).join("");
  const old = Object.entries(OLD).map(([name, content]) => [`out/${name}`, content] as const);
  return sandbox({
    ...CODE,
    ...Object.fromEntries(old),
    "in/1": text(),
    "in/2": text(),
    "in/3": text(),
    "in/4": text(),
  });
}

function resultOf(box: Box, stdout: string) {
  const { counters } = JSON.parse(stdout) as { counters: object };
  return { files: treeOf(box, "out"), counters };
}

const cleanRuns = new Map<Job, ReturnType<typeof resultOf> & { ms: number }>();

async function cleanRun(job: Job) {
  if (!cleanRuns.has(job)) {
    const [box, startedMs] = [boxFor(job), Date.now()];
    const { status, stdout, stderr } = await box.howdah(...job.args, ...FLAGS);
    expect(status, stderr).toBe(0);
    cleanRuns.set(job, { ms: Date.now() - startedMs, ...resultOf(box, stdout) });
  }
  return cleanRuns.get(job)!;
}

/** Runs the job, strikes it within about `ms`, and checks that none of its processes outlives it. */
async function struckRun(box: Box, args: string[], blow: (typeof BLOWS)[number], ms: number, seed: number) {
  const below = randomBelow(Math.imul(seed, 0x9e_37_79_b1));
  const { child, done } = startHowdah(box, ...args);
  const [table, seen] = [new ProcessTable(), new Set<number>()];
  const isRunning = () => child.exitCode === null && child.signalCode === null;
  const children = () => (isRunning() ? table.refresh().treesOf([child.pid!]).slice(1) : []);
  const watching = setInterval(() => children().forEach((pid) => seen.add(pid)), 20);
  // Fewer than a task has attempts.
  const strikes = blow === "children" ? 3 : Number(blow === "both");
  for (let strike = 0; strike < strikes; strike++) {
    await setTimeout(below(ms / 2));
    const pids = children();
    // Scripts may end at any moment, so a victim is allowed to be gone.
    if (pids.length > 0) unfailing(() => process.kill(pids[below(pids.length)]!, "SIGKILL"));
  }
  if (blow !== "children") {
    await setTimeout(below(blow === "both" ? ms / 2 : ms));
    child.kill(blow === "both" ? "SIGKILL" : blow);
  }
  const end = await done;
  clearInterval(watching);
  await vi.waitFor(() => expect([...seen].filter(isAlive)).toEqual([]), { timeout: 60_000 });
  return end;
}

const tally = { runs: 0, retried: 0, stopped: 0, resumed: 0 };
afterAll(() => void process.stderr.write(`Chaos: ${JSON.stringify(tally)}\n`));

const runs = Array.from({ length: Number(CHAOS_RUNS) }, (_, at) => at + Number(CHAOS_SEED)).map((seed) => {
  const job = JOBS[seed % JOBS.length]!;
  return [seed, job.name, BLOWS[seed % BLOWS.length]!, job] as const;
});

test.each(runs)("seed %d: %s, struck by %s", async (seed, _, blow, job) => {
  const { ms, ...clean } = await cleanRun(job);
  const box = boxFor(job);
  const args = [...job.args, ...FLAGS];
  let end = await struckRun(box, args, blow, ms, seed);
  tally.runs++;
  tally.retried += Number(end.stderr.includes("Retrying"));
  if (end.status !== 0) {
    tally.stopped++;
    // The bundler is a child too, and is not run again.
    if (blow === "children") expect(end.stderr).toMatch(/service (was stopped|is no longer running)/);
    if (typeof end.status === "number") expect(readdirSync(box.temp)).toEqual([]);
    // Only kill -9 can fall between the two renames, and then the next run puts the old output back.
    if (end.status === "SIGKILL" && !box.exists("out")) await box.howdah(...JOB, ...CAT);
    const found = treeOf(box, "out");
    const mayBeNew = typeof end.status === "string" && found["part-00000"] !== OLD["part-00000"];
    expect(isDeepStrictEqual(found, mayBeNew ? clean.files : OLD), end.stderr).toBe(true);
    end = await box.howdah(...args, "--resume");
    tally.resumed += Number(end.stderr.includes("--resume reused"));
  }
  expect(end.status, end.stderr).toBe(0);
  const { files, counters } = resultOf(box, end.stdout);
  expect(isDeepStrictEqual(files, clean.files), end.stderr).toBe(true);
  expect(counters).toEqual(clean.counters);
  expect([readdirSync(box.temp), box.list().filter((name) => name.startsWith("."))]).toEqual([[], []]);
});
