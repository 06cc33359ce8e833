// What happens around a job: edits to its files, processes that escape it, and a flow's own faults.
import { chmodSync, mkdirSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { CAT, JOB, partsOf } from "../engine/job.ts";
import { clockFrom, startPatched } from "../support/clocks.ts";
import { CLI, sandbox } from "../support/sandbox.ts";
import { ONCE, TYPED, startHowdah, typedCount, until } from "./rig.ts";

test("--resume sees an edit to a script that is named by its absolute path", async () => {
  const box = sandbox({ "in/1": "aaa\n", "in/2": "b\n", "map.sh": "read line; [ $line != b ] && echo old" });
  const job = [...JOB, ...ONCE, "-mapper", `sh ${box.path("map.sh")}`, "--workers", "1"];
  expect((await box.howdah(...job)).status).toBe(1);
  box.write("map.sh", "read line; echo new");
  expect((await box.howdah(...job, "--resume")).stderr).toContain("code changed");
  expect(partsOf(box)).toEqual(["new\t\nnew\t\n"]);
});

test("an edit to a shipped file reaches no task, not even a retry", async () => {
  const box = sandbox({ in: "a\n", word: "old\n" });
  box.write(
    "map.sh",
    `cat >/dev/null; cat word; echo new > ${box.path("word")}; [ \${mapred_task_id##*_} = 1 ]`,
  );
  await box.howdah(...JOB, "-files", "word", "-mapper", "sh map.sh");
  expect([partsOf(box), box.read("word")]).toEqual([["old\t\n"], "new\n"]);
});

test("--overwrite keeps the output's mode, and spares a script that lies in it", async () => {
  const box = sandbox({ in: "a\n", "out/_SUCCESS": "", "out/map.sh": "cat" });
  chmodSync(box.path("out"), 0o750);
  const path = box.path("out/map.sh");
  for (const mapper of [`sh ${path}`, `grep -vf${path}`, `env SCRIPTS=/bin:${path} cat`]) {
    const refused = await box.howdah(...JOB, "-mapper", mapper, "--overwrite");
    expect([refused.status, box.exists("out/map.sh")], mapper).toEqual([5, true]);
  }
  await box.howdah(...JOB, ...CAT, "--overwrite");
  expect([partsOf(box), statSync(box.path("out")).mode & 0o777]).toEqual([["a\t\n"], 0o750]);
});

test.each([
  ["out/words.json", `import "./out/words.json";`],
  ["out/node_modules/p/index.js", `import "p";`],
])("--overwrite spares %s, which a job imports", async (module, imports) => {
  const box = sandbox({ in: "a\n", "out/_SUCCESS": "", [module]: "1" });
  symlinkSync("out/node_modules", box.path("node_modules"));
  box.write("job.ts", `${imports} ${typedCount(box, "")} export default counting;`);
  const { status, stderr } = await box.howdah(...TYPED, "--overwrite");
  expect([status, stderr]).toEqual([5, expect.stringContaining(`it holds ${module}, which the job reads`)]);
});

test.each([
  ["failure", 'throw new Error("own fault");', 600_000, /exited with status 1.*own fault/s],
  ["time-out", "process.exit(0);", 1000, /mapreduce\.task\.timeout/],
])(
  "a script's %s is told without waiting for a daemon that holds its pipes",
  async (_, end, limitMs, told) => {
    const box = sandbox({ in: "a\n" });
    // Until the script has gone, a time-out would kill the daemon with it.
    box.write(
      "daemon.sh",
      `while kill -0 $1 2>&-; do sleep 0.02; done; echo > ${box.path("alone")}; exec sleep 600`,
    );
    const words = `["${box.path("daemon.sh")}", process.pid]`;
    const daemon = `const { pid } = require("child_process").spawn("sh", ${words}, { detached: true, stdio: "inherit" });`;
    box.write(
      "map.cjs",
      `${daemon}\nrequire("fs").writeFileSync("${box.path("pid")}", String(pid));\n${end}`,
    );
    const limit = ["-D", `mapreduce.task.timeout=${limitMs}`];
    const job = [...JOB, ...ONCE, ...limit, "-mapper", "node map.cjs"];
    const { stderr } = await startPatched(box, clockFrom("alone"), ...job).done;
    process.kill(Number(box.read("pid")));
    expect(stderr).toMatch(told);
  },
);

test("a reducer that fails after its last record names that key", async () => {
  const box = sandbox({ in: "a\t1\nlast\t2\n" });
  const { stderr } = await box.howdah(...JOB, ...ONCE, "-mapper", "cat", "-reducer", "sh -c 'cat; exit 3'");
  expect(stderr).toContain('the key "last"');
});

test.each([
  ['void Promise.reject(new Error("forgotten"))', "Code that nothing awaited threw Error: forgotten"],
  ["process.exit(0)", "ended the process before there was any output"],
  [
    'await streaming({ input, mapper: "cat" }); await new Promise(() => {})',
    "awaits a promise that never settles",
  ],
])("a flow that does %s fails, and says why", async (fault, told) => {
  const steps = `async ({ input, streaming }) => { ${fault}; return streaming({ input, mapper: "cat" }); }`;
  const box = sandbox({
    in: "a\n",
    "job.ts": `import { flow } from "howdah"; export default flow(${steps});`,
  });
  const { status, stderr } = await box.howdah(...TYPED);
  expect(stderr).toContain(told);
  expect([status, box.exists("out")]).toEqual([1, false]);
});

test("TMPDIR may be relative", async () => {
  const job = `import { job } from "howdah"; export default job({ map: (line, { write }) => write(line) });`;
  const box = sandbox({ in: "a\n", "job.ts": job });
  mkdirSync(box.path("near"));
  await box.start(process.execPath, [CLI, ...TYPED], { env: { TMPDIR: "near" } }).done;
  expect(partsOf(box)).toEqual(["a\n"]);
});

test.each(["SIGINT", "SIGTERM"] as const)(
  "%s stops a flow in an endless loop, and leaves nothing",
  async (signal) => {
    const box = sandbox({ in: "a\n" });
    const steps = `await streaming({ input, mapper: "cat" }); fs.writeFileSync("ready", ""); for (;;);`;
    box.write(
      "job.ts",
      `${typedCount(box, "")} export default flow(async ({ input, streaming }) => { ${steps} });`,
    );
    const { child, done } = startHowdah(box, ...TYPED);
    onTestFinished(() => void child.kill("SIGKILL"));
    await until(() => box.exists("ready"));
    // Again and again, since the thread that hears it may still be starting.
    await until(() => !child.kill(signal));
    const { status, stderr } = await done;
    expect(status).toBe(130);
    expect(stderr).toMatch(/which was busy\s+at .*job\.ts:8/);
    expect([box.exists("out"), readdirSync(box.temp)]).toEqual([false, []]);
  },
);

test("a Ctrl-C that also kills the bundler is an interruption", async () => {
  const box = sandbox({ in: "a\n", "job.ts": "" });
  box.write("esbuild", "#!/bin/sh\nkill -INT $PPID $$", 0o755);
  const env = { ESBUILD_BINARY_PATH: box.path("esbuild") };
  const { status, stderr } = await box.start(process.execPath, [CLI, ...TYPED], { env }).done;
  expect([status, stderr]).toEqual([130, expect.stringContaining("was interrupted")]);
});

test("a signal stops a job's file that never finishes loading", async () => {
  const box = sandbox({ in: "a\n", "job.ts": `require("node:fs").writeFileSync("ready", ""); for (;;);` });
  const { child, done } = startHowdah(box, ...TYPED);
  onTestFinished(() => void child.kill("SIGKILL"));
  await until(() => box.exists("ready"));
  child.kill("SIGTERM");
  expect((await done).status).toBe("SIGTERM");
});

test.each([
  ["a link loop above the output", ["-output", "loop/out"], "loop is a link that leads nowhere"],
  ["a long name", ["-output", `new/${"x".repeat(300)}`], "a name in it is too long"],
  ["a link loop in a shipped folder", ["-files", "lib"], "lib/self cannot be shipped"],
  ["a shipped device", ["-files", "/dev/null"], "is a pipe, a device or a broken link"],
  ["a file shipped over a folder", ["-files", "in#a/b,in#a"], "both as a file and as the folder of a/b"],
  ["a side folder named _SUCCESS", ["-reducer", "sh side.sh"], "_SUCCESS both as a file and as a folder"],
])("%s is refused in plain words", async (_, args, told) => {
  const side = "cat; mkdir -p ${mapreduce_task_output_dir#file:}/_SUCCESS";
  const box = sandbox({ in: "a\n", "lib/a": "", "side.sh": side });
  symlinkSync("loop", box.path("loop"));
  symlinkSync(".", box.path("lib/self"));
  const job = args[0] === "-output" ? JOB.slice(0, -2) : JOB;
  expect((await box.howdah(...job, "-mapper", "cat", ...args)).stderr).toContain(told);
  expect(box.list()).toEqual(["in", "lib", "loop", "side.sh"]);
});

test.runIf(process.platform === "linux")("a command whose stdout cannot be written fails", async () => {
  const words = ["-c", '"$@" >/dev/full', "sh", process.execPath, CLI, ...JOB, ...CAT, "--json"];
  const { status, stderr } = await sandbox({ in: "a\n" }).start("sh", words).done;
  expect([status, stderr]).toEqual([1, expect.stringContaining("stdout could not be written")]);
});
