import { readdirSync, renameSync, rmSync, statSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { changedAt } from "../../src/monitor/replay/changes.ts";
import { isAlive } from "../../src/base/process-tree.ts";
import { FLOW, NO_RETRIES, historyBox, until } from "./support.ts";

test("the command in a failure's message runs that task again, with the script as it is now", async () => {
  const box = historyBox({ "in/a": "b\na\n", "m.sh": "echo $mapred_task_id $GREETING $TZ >&2; exit 3" });
  const job = box.streaming("out", ...NO_RETRIES, "-cmdenv", "GREETING=hi", "-mapper", "sh m.sh");
  const [, attempt] = /howdah replay (\S+)/.exec((await box.launch(job, { TZ: "Asia/Tokyo" }).done).stderr)!;
  const again = await box.howdah("replay", attempt!);
  expect(again.status).toBe(1);
  expect(again.stderr).toContain(`\n${attempt} hi Asia/Tokyo\n`);

  box.write("m.sh", "cat");
  const fixed = await box.succeed(["replay", attempt!]);
  expect(fixed.stdout).toBe("a\t\nb\t\n");
  expect(fixed.stderr).toContain("m.sh has been modified");
  expect([box.exists("out"), readdirSync(box.temp)]).toEqual([false, []]);

  utimesSync(box.path("in/a"), new Date(), new Date());
  expect((await box.succeed(["replay", "last"])).stderr).toContain("in/a has been modified");
  box.write("in/a", "longer\n");
  expect((await box.howdah("replay", "last")).stderr).toContain("it had 4 bytes, and now has 7");
  rmSync(box.path("in/a"));
  expect((await box.howdah("replay", "last")).stderr).toContain("in/a is no longer there");
});

test("a reducer gives its part file again, from an archive that is unpacked anew", async () => {
  const box = historyBox({ "in/a": "a\t1\nb\t2\nc\t3\n", "in/b": "a\t4\nd\t5\nb\t6\n", "r.sh": "cat -n" });
  await box.start("tar", ["cf", "tools.tar", "r.sh"]).done;
  const steps = ["-mapper", "sort -r", "-reducer", "sh tools/r.sh", "-numReduceTasks", "2"];
  await box.succeed(box.streaming("out", "-archives", "tools.tar#tools", ...steps));
  const before = statSync(box.path("out/part-00001")).ctimeMs;
  expect((await box.succeed(["replay", "last", "r1"])).stdout).toBe(box.read("out/part-00001"));
  expect(box.read("out/part-00001")).toContain("\t");
  expect(statSync(box.path("out/part-00001")).ctimeMs).toBe(before);
});

test("--save keeps the very bytes that a script was fed, and run.sh feeds them again", async () => {
  const box = historyBox({ "in/a": Buffer.from("k\xff\t\x00v\nj\tw\n", "latin1") });
  box.write("r.sh", `cat > ${box.path("fed")}; echo "$ODD $mapreduce_task_partition" >&2`);
  const options = ["-D", "stream.reduce.input=typedbytes", "-cmdenv", "ODD=it's $x", "-mapper", "cat"];
  await box.succeed(box.streaming("out", ...options, "-reducer", "sh r.sh"));
  const fed = box.read("fed", "hex");
  rmSync(box.path("fed"));
  await box.succeed(["replay", "last", "r0", "--save", "saved"]);
  expect([box.read("saved/stdin", "hex"), box.exists("fed")]).toEqual([fed, false]);
  expect((await box.start("saved/run.sh", []).done).stderr).toBe("it's $x 0\n");
  expect(box.read("fed", "hex")).toBe(fed);
  expect((await box.howdah("replay", "last", "r0", "--save", "out")).stderr).toContain("is not empty");
});

test("a typed job's tasks are replayed after the runs that prepared them", async () => {
  const box = historyBox({
    "left.txt": "1 ann\n2 bo\n",
    "right.txt": "2 tea\n1 jam\n",
    "join.ts": `import { join, t } from "howdah";
      const side = { value: t.string, map(line, { emit }) { console.log("saw", line); emit(...line.split(" ")); } };
      export default join({ key: t.string, left: { ...side, broadcast: true }, right: side,
        match(id, name, item, { write }) { write(id, name, item); } });`,
  });
  await box.succeed(["run", "join.ts", "-i", "left=left.txt", "-i", "right=right.txt", "-o", "out"]);
  const { stdout, stderr } = await box.succeed(["replay", "last", "m0"]);
  expect(stdout).toBe("2\tbo\ttea\n1\tann\tjam\n");
  expect(stderr).toMatch(/Running the step .* again[^]*saw 2 tea/);
});

test("a flow is one job, and its steps are replayed though their folders are gone", async () => {
  const box = historyBox({
    "in/a": "b a b\n",
    "flow.ts": FLOW,
    "last.sh": "cat - counts/part-*; exit ${FAIL:-0}",
  });
  const run = ["run", "flow.ts", "-i", "in", "-o", "out", ...NO_RETRIES];
  expect((await box.launch(run, { FAIL: "1" }).done).status).toBe(1);
  expect(await box.json()).toMatchObject([{ name: "flow", type: "flow", status: "failed" }]);
  const { steps } = await box.json("last");
  expect(steps.map(({ name, status, needs }) => [name, status, needs.toSorted()])).toEqual([
    ["count", "succeeded", []],
    ["words", "succeeded", [steps[0].jobId]],
    ["last", "failed", [steps[0].jobId, steps[1].jobId]],
  ]);
  expect((await box.succeed(["replay", "last"])).stdout).toBe("a\t\nb\t\na\t1\nb\t2\n");
  expect((await box.succeed(["replay", steps[0].jobId, "r0"])).stdout).toBe("a\t1\nb\t2\n");
  expect([box.exists("out"), readdirSync(box.temp)]).toEqual([false, []]);
});

test("an interrupted replay ends its script and leaves nothing behind", async () => {
  const box = historyBox({ "in/a": "x\n", "m.sh": "cat" });
  await box.succeed(box.streaming("out", "-mapper", "sh m.sh"));
  box.write("m.sh", `echo pid $$ >&2; ${box.gate("never")}`);
  const replay = box.launch(["replay", "last", "m0"]);
  const pid = await until(() => Number(/pid (\d+)\n/.exec(replay.output.stderr)![1]));
  replay.child.kill("SIGINT");
  expect((await replay.done).status).toBe(130);
  await until(() => expect(isAlive(pid)).toBe(false));
  expect(readdirSync(box.temp)).toEqual([]);
});

test("a typed task waits for a debugger, and can be interrupted even so", async () => {
  const source = `import { job } from "howdah"; export default job({ map(line, { write }) { write(line); } });`;
  const box = historyBox({ "in/a": "x\n", "job.ts": source });
  await box.succeed(["run", "job.ts", "-i", "in", "-o", "out"]);
  const replay = box.launch(["replay", "last", "m0", "--inspect"], { NODE_OPTIONS: "--inspect-port=0" });
  await until(() => expect(replay.output.stderr).toContain("Debugger listening on ws://127.0.0.1:"));
  replay.child.kill("SIGINT");
  expect(await replay.done).toMatchObject({ status: "SIGINT", stdout: "" });
  await until(() => expect(readdirSync(box.temp)).toEqual([]));
});

test("--save keeps a failed combiner with the batch that it fails on, and older files are named", async () => {
  const box = historyBox({ "in/a": "a\nb\nc\n", older: "c\nb\na\n", "lib/c.sh": "! grep ^a >&2" });
  const steps = ["-mapper", "cat", "-combiner", "sh lib/c.sh", "-reducer", "cat", "-numReduceTasks", "3"];
  await box.launch(box.streaming("out", ...NO_RETRIES, "-files", "lib", ...steps)).done;
  renameSync(box.path("older"), box.path("in/a"));
  box.write("lib/c.sh", "! grep ^a");
  const { stderr } = await box.succeed(["replay", "last", "--save", "saved"]);
  expect(stderr).toMatch(
    /in\/a has been modified[^]*lib\/c.sh has been modified[^]*saved is the combiner, with/,
  );
  expect(await box.start("saved/run.sh", []).done).toMatchObject({ status: 1, stdout: "a\t\n" });
});

test("a file counts as changed when its folder was swapped, and not when it gained a neighbour", async () => {
  const box = historyBox({ "in/a": "", "older/a": "" });
  const since = Date.now() + 1;
  await until(() => expect(Date.now()).toBeGreaterThan(since + 20));
  box.write("in/b", "");
  expect(changedAt(box.path("in/a"), since)).toEqual([]);
  rmSync(box.path("in"), { recursive: true });
  renameSync(box.path("older"), box.path("in"));
  expect(changedAt(box.path("in/a"), since)).toEqual([box.path("in/a")]);
});

test("--save keeps an archive's files, and a side file that was replaced on HDFS is named", async () => {
  const box = historyBox({ "in/a": "a\n", run: "#!/bin/sh\ncat side\n", side: "old\n" });
  await box.start("sh", ["-c", "chmod +x run; ln -s run link; tar czf lib.tgz run link"]).done;
  await box.succeed(["fs", "-put", "side", "hdfs:///side"]);
  const shipping = ["-archives", "lib.tgz#lib", "-files", "hdfs:///side"];
  await box.succeed(box.streaming("out", ...shipping, "-mapper", "lib/link"));
  expect((await box.succeed(["replay", "last", "m0", "--save", "saved"])).stderr).not.toContain("modified");
  expect((await box.start("saved/run.sh", []).done).stdout).toBe("old\n");
  await box.succeed(["fs", "-put", "-f", "in/a", "hdfs:///side"]);
  expect((await box.succeed(["replay", "last", "m0"])).stderr).toMatch(/side has been modified/);
});
