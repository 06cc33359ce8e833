import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { CAT, JOB, define, expectOnly, partsOf, runJob } from "../engine/job.ts";
import { AWAIT_LAST_WORDS, TICKED_CLOCK, clockFrom, startPatched } from "../support/clocks.ts";
import { sandbox } from "../support/sandbox.ts";
import { ONCE, TYPED, expectEnded, linesOf, script, startHowdah, treeOf, typedCount, until } from "./rig.ts";

const TWO_FILES = { "in/1": "a\t1\n", "in/2": "b\t2\n" };

function typedBox(code: string) {
  const box = sandbox({ in: "a\nb\n" });
  box.write("job.ts", `${typedCount(box, code)}\nexport default counting;`);
  return box;
}

test("output, side files and counters of a retried task count once", async () => {
  const box = sandbox({ in: "a\t1\n" });
  const body = `cat; echo reporter:counter:G,N,1 >&2
    out=\${mapreduce_task_output_dir#file:}; mkdir -p $out; echo > $out/side-$try; [ $try = 2 ]`;
  const { stdout, stderr } = await box.howdah(...JOB, ...script(box, "mapper", body), "--json");
  expect(stderr.match(/Retrying map task 0/g)).toHaveLength(2);
  expect(treeOf(box, "out")).toEqual({ _SUCCESS: "", "part-00000": "a\t1\n", "side-2": "\n" });
  expect(JSON.parse(stdout)).toMatchObject({ counters: { G: { N: 1 } } });
});

test("a task gets as many attempts as its setting says, and a bad setting gets none", async () => {
  const box = sandbox({ in: "a\n" });
  const job = [...JOB, ...script(box, "mapper", "echo $try >> $BOX/tries; exit 1")];
  const refused = await box.howdah(...job, ...define({ "mapreduce.reduce.maxattempts": "many" }));
  expect(refused.stderr).toContain('mapreduce.reduce.maxattempts is "many"');
  expect((await box.howdah(...job, ...define({ "mapred.map.max.attempts": 3 }))).status).toBe(1);
  expect(linesOf(box, "tries")).toEqual(["0", "1", "2"]);
});

test("a fault that must recur is not retried", async () => {
  const { stderr, status } = await sandbox({ "in/a.gz": Uint8Array.of(31, 139, 8) }).howdah(...JOB, ...CAT);
  expect([status, stderr.includes("Retrying")]).toEqual([1, false]);
});

test("a job goes on without the share of its tasks that may fail, and --resume tries them again", async () => {
  const box = sandbox({ "in/1": "a\t1\nb\t1\n", "in/2": "a\t2\n", "in/3.gz": Uint8Array.of(31, 139, 8) });
  const mapper = script(box, "mapper", "cat; case $map_input_file in */2) [ -e $BOX/mended ]; esac");
  const reducer = script(box, "reducer", "cat; [ $task = 0 ]");
  const run = (maps: number, reduces: number, ...more: string[]) =>
    box.howdah(
      ...[JOB, ONCE, mapper, reducer, more].flat(),
      ...define({ "mapred.max.map.failures.percent": maps, "mapreduce.reduce.failures.maxpercent": reduces }),
      ...define({ "mapreduce.job.reduces": 2 }),
    );
  expect([(await run(66, 50)).status, box.exists("out")]).toEqual([1, false]);

  const { stderr, stdout } = await run(67, 50, "--json");
  expect(treeOf(box, "out")).toEqual({ _SUCCESS: "", "part-00000": "a\t1\n" });
  for (const lost of ["the records of in/2", "the records of in/3.gz", "part-00001"])
    expect(stderr).toContain(`the output will lack ${lost}. `);
  expect(stderr).toMatch(/in 1 part\n[^]*incomplete: the job gave up 2 map tasks and 1 reduce task/);
  expect(JSON.parse(stdout)).toMatchObject({ counters: { "Job Counters": { "Failed map tasks": 2 } } });
  expect((await box.howdah("replay", "last", "r0")).stdout).toBe("a\t1\n");

  await run(67, 49, "--overwrite");
  box.write("mended", "");
  const resumed = await run(67, 49, "--overwrite", "--resume");
  expect(resumed.stderr).toContain("reused 1 of 3 map tasks of the job");
  expect(resumed.stderr.match(/Gave up map/g)).toHaveLength(1);
});

test("retries do not wait behind the tasks of other steps", async () => {
  const box = sandbox(TWO_FILES);
  const [, mapper] = script(box, "mapper", "echo $1 >> $BOX/ran; sleep 0.05; [ $1 = good ]");
  box.write(
    "job.ts",
    `import { flow } from "howdah";
    export default flow(async ({ input, streaming }) => {
      const step = (name) => streaming({ name, input, mapper: "${mapper} " + name });
      return (await Promise.all([step("bad"), step("good")]))[0];
    });`,
  );
  await box.howdah(...TYPED, "--workers", "1");
  expect(linesOf(box, "ran").join(" ")).toContain("bad bad bad bad");
});

test("a typed task survives the death of its worker", async () => {
  const box = typedBox(`if (line === "b" && !fs.existsSync(BOX + "/died")) {
    fs.writeFileSync(BOX + "/died", ""); process.kill(process.pid, "SIGKILL"); }`);
  expect((await box.howdah(...TYPED)).stderr).toContain("was ended by SIGKILL");
  expect(partsOf(box)).toEqual(["a\t1\nb\t1\n"]);
});

test("a silent script is killed with its whole tree, even if its exit status is ignored", async () => {
  const box = sandbox({ in: "a\n" });
  const body = `bash -c 'set -m; sleep 600 & echo $! >> '$BOX'/pids; wait'`;
  const settings = define({ "mapreduce.task.timeout": 700, "stream.non.zero.exit.is.failure": "false" });
  const job = [...JOB, ...ONCE, ...settings, ...script(box, "mapper", body)];
  const { stderr, status } = await startPatched(box, clockFrom("pids"), ...job).done;
  expect([status, stderr]).toEqual([1, expect.stringContaining("timed out")]);
  expect(stderr).not.toContain("Note: The mapper");
  await expectEnded(box);
});

test("status lines keep a slow script alive", async () => {
  const box = sandbox({ in: "a\t1\n" });
  const mapper = script(
    box,
    "mapper",
    "for n in $(seq 15); do echo reporter:status:$n >&2; echo >> $BOX/ticks; sleep 0.1; done; cat",
  );
  const job = [...JOB, ...ONCE, ...define({ "mapreduce.task.timeout": 1000 }), ...mapper];
  const { status, stderr } = await startPatched(box, TICKED_CLOCK, ...job).done;
  expect(status, stderr).toBe(0);
  expect(partsOf(box)).toEqual(["a\t1\n"]);
});

test("a typed job's endless loop is killed and named, and its log is capped", async () => {
  const box = typedBox(`fs.writeFileSync(BOX + "/ready", "yes"); for (;;) console.log("again");`);
  const settings = define({ "mapreduce.task.timeout": 1000, "mapreduce.task.userlog.limit.kb": 20 });
  const patch = clockFrom("ready") + AWAIT_LAST_WORDS;
  const { stderr } = await startPatched(box, patch, ...TYPED, ...ONCE, ...settings).done;
  expect(stderr).toMatch(/timed out[^]*at map \(job\.ts:6/);
  expect(stderr.length).toBeLessThan(10_000);
});

const HOG = `'${process.execPath}' -e 'held = Buffer.alloc(150e6, 1); setTimeout(() => {}, 60000)'`;

test("a reducer over its memory limit is told the limit, the peak and its key", async () => {
  const box = sandbox({ in: "apple\t1\napple\t2\napple\t3\n" });
  const job = [...JOB, ...ONCE, "-mapper", "cat", ...script(box, "reducer", `read line; ${HOG}`)];
  const limit = define({ "mapreduce.reduce.memory.mb": 100 });
  const { stderr } = await startPatched(box, AWAIT_LAST_WORDS, ...job, ...limit).done;
  expect(stderr).toMatch(/status 137\): its memory reached \d{3} MiB, and the limit is 100 MiB/);
  expect(stderr).toContain(process.platform === "linux" ? 'the key "apple"' : "partition 0");
});

test("a typed task is held to its memory limit, however short it is", async () => {
  const box = typedBox("globalThis.held ??= Buffer.alloc(200e6, 1);");
  const { stderr } = await box.howdah(...TYPED, ...ONCE, ...define({ "mapreduce.map.memory.mb": 200 }));
  expect(stderr).toContain("the limit is 200 MiB");
  expect(box.exists("out")).toBe(false);
});

test("a task that alone takes more than all may have is stopped for good", async () => {
  const box = sandbox({ in: "a\n" });
  const job = [...JOB, ...script(box, "mapper", HOG), ...define({ "howdah.tasks.memory.mb": 100 })];
  const { stderr } = await box.howdah(...job);
  expect(stderr).toContain("all tasks together may have 100 MiB");
  expect(stderr).not.toContain("Retrying");
});

test("a straggler gets a twin, and only the winner's files and records are kept", async () => {
  const box = sandbox(TWO_FILES);
  const body = `cat; out=\${mapreduce_task_output_dir#file:}; mkdir -p $out; echo > $out/side-$task-$try
    if [ $task$try = 10 ]; then echo $$ >> $BOX/pids; sleep 600; fi
    if [ $task = 1 ]; then until [ -s $BOX/pids ]; do sleep 0.02; done; fi`;
  const settings = [...define({ "mapreduce.map.speculative": "true" }), "--workers", "2"];
  expect(await runJob(box, ...settings, ...script(box, "mapper", body))).toEqual(["a\t1\nb\t2\n"]);
  expect(box.list("out")).toEqual(["_SUCCESS", "part-00000", "side-0-0", "side-1-1"]);
  await expectEnded(box);
});

test("a limit on running tasks holds", async () => {
  const box = sandbox(TWO_FILES);
  const mapper = script(box, "mapper", "mkdir $BOX/lock && sleep 0.2 && rmdir $BOX/lock && cat");
  const settings = [...ONCE, ...define({ "mapreduce.job.running.map.limit": 1 }), "--workers", "4"];
  expect(await runJob(box, ...settings, ...mapper)).toEqual(["a\t1\nb\t2\n"]);
});

test.each([
  ["lost", "rm $spill", "1", ["0", "1"]],
  ["damaged", "yes | head -c 99 > $spill", "1", ["0", "1"]],
  ["lost, and made again with other records", "rm $spill", "$try", ["0", "0", "1"]],
])("a spill that is %s is made again", async (_, damage, value, reducers) => {
  const box = sandbox({ in: "a\nb\n" });
  const mapper = script(box, "mapper", `echo reporter:counter:G,N,1 >&2; sed "s/$/\t${value}/"`);
  const body = `cat; echo $task >> $BOX/reducers
    for spill in ${box.temp}/howdah-*/job-*/attempt_*_m_*_0; do [ ! -f $spill ] || ${damage}; done`;
  const job = [...JOB, ...mapper, ...script(box, "reducer", body), "-numReduceTasks", "2", "--workers", "1"];
  const { stdout } = await box.howdah(...job, "--json");
  expect(partsOf(box)).toEqual(["a\t1\n", "b\t1\n"]);
  expect(linesOf(box, "reducers")).toEqual(reducers);
  expect(JSON.parse(stdout)).toMatchObject({ counters: { G: { N: 1 } } });
});

test.each([
  ["changed", "echo c > $BOX/in/2"],
  ["changed", "cd $BOX; tr a-z A-Z < in/2 > new; touch -r in/2 new; mv new in/2"],
  ["changed", "cd $BOX; tr a-z A-Z < in/2 > new; touch -r in/2 new; cat new > in/2; touch -r new in/2"],
  ["changed", "mkfifo $BOX/new; mv $BOX/new $BOX/in/2"],
  ["vanished", "rm -f $BOX/in/2"],
])("an input that has %s fails the job: %s", async (what, change) => {
  const box = sandbox(TWO_FILES);
  const { stderr } = await box.howdah(...JOB, "--workers", "1", ...script(box, "mapper", `${change}; cat`));
  expect(stderr).toContain(`in/2 ${what} while the job was running`);
  expect(box.exists("out")).toBe(false);
});

const REWRITE = `if (line === "a") fs.writeFileSync(BOX + "/in", "longer\\n")`;

test.each([
  [
    "while a broadcast join reads its small side",
    `const side = { value: t.int, map(line, { emit }) { ${REWRITE}; emit(line, 1); } };
    export default join({ key: t.string, left: side, right: { ...side, broadcast: true }, match: (key, a, b, { write }) => write(key) });`,
    ["-i", "left=in", "-i", "right=small"],
  ],
  [
    "between two steps of a flow",
    `const copy = job({ map: (line, { write }) => write(line) });
    export default flow(async ({ input, run }) => {
      const [first, line] = [await run(copy, { input }), "a"];
      ${REWRITE};
      return { first, second: await run(copy, { input }) };
    });`,
    ["-i", "in"],
  ],
])("an input that changes %s fails the job", async (_, code, inputs) => {
  const box = sandbox({ in: "b\n", small: "a\n" });
  const imports = 'import fs from "node:fs"; import { flow, job, join, t } from "howdah";';
  box.write("job.ts", `${imports} const BOX = ${JSON.stringify(box.folder)}; ${code}`);
  const { stderr } = await box.howdah("run", "job.ts", ...inputs, "-o", "out");
  expect(stderr).toContain("The input in changed while the job was running");
  expect(box.exists("out")).toBe(false);
});

test("--skip-bad does not blame a record for the job's limit on counters", async () => {
  const box = typedBox('if (line === "b") for (let n = 0; n <= 10_000; n++) count("G", `${n}`);');
  const { status, stderr } = await box.howdah(...TYPED, "--skip-bad", "5");
  expect([status, stderr]).toEqual([1, expect.stringContaining("more than 10,000 counters")]);
});

test("an input may get another mode or a second name while it is read", async () => {
  const box = sandbox(TWO_FILES);
  const mapper = script(box, "mapper", "cd $BOX; chmod 400 in/1; ln in/2 link$task; cat");
  expect((await box.howdah(...JOB, "--workers", "1", ...mapper)).status).toBe(0);
});

test("of two jobs that race for one output, one wins and the other says so", async () => {
  const box = sandbox({ in: "a\n" });
  const mapper = script(
    box,
    "mapper",
    "echo >> $BOX/ready$WHO; until [ -e $BOX/go ]; do sleep 0.02; done; echo $WHO",
  );
  const jobs = [0, 1].map((who) => startHowdah(box, ...JOB, ...mapper, "-cmdenv", `WHO=${who}`));
  await until(() => box.exists("ready0") && box.exists("ready1"));
  box.write("go", "");
  const ends = await Promise.all(jobs.map(({ done }) => done));
  const winner = ends.findIndex(({ status }) => status === 0);
  expect(ends[1 - winner]!.stderr).toMatch(/already exists|Another job wrote/);
  expect(partsOf(box)).toEqual([`${winner}\t\n`]);
  expectOnly(box, ["go", "in", "mapper.sh", "out", "ready0", "ready1"]);
});

test("a spill folder that cannot be made is refused, with the way to choose another", async () => {
  const box = sandbox({ in: "a\n" });
  const { stderr } = await box.howdah(
    ...JOB,
    ...CAT,
    ...define({ "mapreduce.cluster.local.dir": "in/spills" }),
  );
  expect(stderr).toMatch(/Spills cannot be written to .*in\/spills[^]*TMPDIR/);
  expect([box.list(), readdirSync(box.temp)]).toEqual([["in"], []]);
});

test("a slow typed reducer lives while it takes keys, and is killed at the one that it hangs on", async () => {
  const box = sandbox({ in: "abcdefghijklmnopqrstuvwxyz".replace(/./g, "$&\n") });
  box.write(
    "job.ts",
    `import fs from "node:fs"; import { job, t } from "howdah";
    const work = (ms) => { for (const end = Date.now() + ms; Date.now() < end;); };
    export default job({ key: t.string, value: t.int, map: (line, { emit }) => emit(line, 1),
      reduce(key) { do { fs.appendFileSync("${box.path("ticks")}", "."); work(100); } while (key === "z"); } });`,
  );
  const job = [...TYPED, ...ONCE, ...define({ "mapreduce.task.timeout": 1500 })];
  const { stderr } = await startPatched(box, TICKED_CLOCK + AWAIT_LAST_WORDS, ...job).done;
  expect(stderr).toMatch(/timed out[^]*Where: the key 'z', in partition 0/);
});

test.runIf(process.platform === "linux")("pages that forked processes share count once", async () => {
  const forks = `import os, time\nheld = b"x" * (50 << 20)\nos.fork(); os.fork(); time.sleep(0.4)`;
  const box = sandbox({ in: "a\n", "map.py": forks });
  const limits = define({ "mapreduce.map.memory.mb": 150, "howdah.tasks.memory.mb": 150 });
  await runJob(box, ...ONCE, ...limits, "-mapper", "python3 map.py");
});

test("a script that succeeds takes its process group with it, but not a daemon", async () => {
  const box = sandbox({ in: "a\n" });
  const body = `cat; exec >/dev/null 2>&1; sleep 600 & echo $! > $BOX/pids
    bash -c 'set -m; sleep 60 & echo $!' > $BOX/daemon`;
  await runJob(box, ...script(box, "mapper", body));
  await expectEnded(box);
  expect(process.kill(Number(box.read("daemon")))).toBe(true);
});

test("a pattern that backtracks for ever times out, however small the input", async () => {
  const box = sandbox({ in: `${"a".repeat(60)}\n` });
  const settings = define({ "mapreduce.task.timeout": 500, "mapreduce.mapper.regex": "(a+)+b" });
  const mapper = ["-mapper", "org.apache.hadoop.mapred.lib.RegexMapper"];
  expect((await box.howdah(...JOB, ...ONCE, ...settings, ...mapper)).stderr).toContain("timed out");
});

test("the warning about a task that was given up shows no secret of its command", async () => {
  const job = [...JOB, ...ONCE, "-mapper", "false --password hunter2", "--json"];
  const tolerant = define({ "mapreduce.map.failures.maxpercent": 100 });
  const { stdout, stderr } = await sandbox(TWO_FILES).howdah(...job, ...tolerant);
  expect(stderr).toMatch(/Gave up.*--password <hidden:password>/);
  expect(stdout + stderr).not.toContain("hunter2");
});
