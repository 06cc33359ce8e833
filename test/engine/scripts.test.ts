import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { STOPPED_CLOCK, startPatched } from "../support/clocks.ts";
import { CLI, sandbox } from "../support/sandbox.ts";
import { CAT, JOB, define, expectOnly, runJob } from "./job.ts";

const STACK_FRAME = /^\s+at |\.cjs:\d/m;

test("a failure shows the script's stderr at once and at the end, its status explained, the file and the line", async () => {
  const script = 'while read line; do [ "$line" != bad ] || { echo "cannot parse" >&2; exit 127; }; done';
  const box = sandbox({
    "in/a": "good\n",
    "in/b": `good\ngood\nbad\n${"more\n".repeat(400_000)}`,
    "m.sh": script,
  });
  // A log that has been held for a second is printed by itself too.
  const { status, stdout, stderr } = await startPatched(box, STOPPED_CLOCK, ...JOB, "-mapper", "sh m.sh")
    .done;
  expect({ status, stdout }).toEqual({ status: 1, stdout: "" });
  expect(stderr).toContain("exited with status 127 (a command was not found)");
  expect(stderr).toMatch(process.platform === "linux" ? /in\/b, at or before line 3$/m : /in\/b/);
  expect(stderr.match(/cannot parse/g)).toHaveLength(2);
  expect(stderr).not.toMatch(STACK_FRAME);
});

test.each([
  [
    "a signal",
    ["-mapper", "cat", "-reducer", "sh -c 'kill -SEGV $$'"],
    1,
    /reducer .* SIGSEGV[^]*partition 0/,
  ],
  ["a failing combiner", [...CAT, "-combiner", "false"], 1, /combiner false exited with status 1/],
  ["a killed worker", ["-mapper", "sh -c 'kill -KILL $PPID; sleep 100'"], 1, /worker .* SIGKILL/],
  ["a program that does not exist", ["-mapper", "no-such-program"], 1, /no-such-program/],
  ["a pipeline with no shell", ["-mapper", "cat | sort"], 1, /sh -c/],
  ["a file that was not shipped", ["-mapper", "sh side.sh"], 1, /-files side\.txt/],
  ["a gzip file that is cut short", ["-input", "cut.gz", ...CAT], 1, /cut\.gz/],
  ["a misspelt option", ["-maper", "cat"], 1, /-mapper/],
  ["a size with no unit", [...CAT, "--memory", "400"], 1, /400m/],
])("%s is explained", async (_, args, expected, cause) => {
  const files = {
    "cut.gz": gzipSync("a\nb\n").subarray(0, -6),
    in: "line\n".repeat(300_000),
    "side.sh": "cat side.txt",
    "side.txt": "",
  };
  const box = sandbox(files);
  const { status, stderr } = await box.howdah(...JOB, ...args);
  expect(stderr).toMatch(cause);
  expect(stderr).not.toMatch(STACK_FRAME);
  expect(status).toBe(expected);
  expectOnly(box, Object.keys(files));
});

test("a script can open its standard streams by name, even late", async () => {
  const script = "sleep 0.1; cat /dev/stdin > /dev/stdout; echo reporter:counter:G,n,2 > /dev/stderr";
  const box = sandbox({ in: "b\na\n", "s.sh": script });
  const { stdout } = await box.howdah(...JOB, "-mapper", "sh s.sh", "-reducer", "sh s.sh", "--json");
  expect(JSON.parse(stdout).counters.G).toEqual({ n: 4 });
  expect(box.read("out/part-00000")).toBe("a\t\nb\t\n");
});

test("each task finds only fresh copies of the shipped files", async () => {
  const script = "cat > /dev/null; echo $(ls -A) $(cat side.txt); echo spoilt > side.txt; touch litter";
  const box = sandbox({ "in/a": "1\n", "in/b": "2\n", "m.sh": script, "side.txt": "fresh", secret: "" });
  const parts = await runJob(
    box,
    "-files",
    "side.txt",
    "-mapper",
    "sh m.sh",
    "-numReduceTasks",
    "0",
    "--workers",
    "1",
  );
  expect(parts).toEqual(["m.sh side.txt fresh\t\n", "m.sh side.txt fresh\t\n"]);
  expect(box.read("side.txt")).toBe("fresh");
  expect(box.exists("litter")).toBe(false);
});

test.each([
  [{ NODE_EXTRA_CA_CERTS: "/dev/null" }, "NODE_EXTRA_CA_CERTS=/dev/null\t\n"],
  [{ GLIBC_TUNABLES: "glibc.malloc.arena_max=2" }, "GLIBC_TUNABLES=glibc.malloc.arena_max=2\t\n"],
  [{ GLIBC_TUNABLES: "" }, "GLIBC_TUNABLES=\t\n"],
])("a script gets the user's %j, and nothing that its worker started with", async (env, expected) => {
  const box = sandbox({ in: "line\n".repeat(400_000) });
  const show = "sh -c 'cat >/dev/null; env | grep -e EXTRA_CA_CERTS -e GLIBC_TUNABLES'";
  const job = [CLI, ...JOB, "-mapper", show, "-numReduceTasks", "0"];
  expect((await box.start(process.execPath, job, { env }).done).status).toBe(0);
  expect(box.read("out/part-00000")).toBe(expected);
});

test("every byte arrives from a script that writes in crumbs, then in floods, then in crumbs", async () => {
  const program = `import os, sys
sys.stdin.read()
for size, writes in [(1, 3000), (30000, 40), (1, 3000)]:
    for at in range(writes): os.write(1, b"%d\\t%d\\n" % (size, at) * size)`;
  const box = sandbox({ in: "a\n", "crumbs.py": program });
  const [part] = await runJob(box, "-mapper", "python3 crumbs.py", "-numReduceTasks", "0");
  const lines = (size: number, writes: number) =>
    Array.from({ length: writes }, (_, at) => `${size}\t${at}\n`.repeat(size)).join("");
  expect(part === lines(1, 3000) + lines(30_000, 40) + lines(1, 3000)).toBe(true);
});

test("each stage's scripts get the variables that YARN would give their containers", async () => {
  const box = sandbox({ in: "" });
  const settings = define({
    "mapred.child.env": "A=child,B=child",
    "mapreduce.map.env": "A=$LC_ALL:{{LC_ALL}},C=list,D=list",
    "mapreduce.map.env.C": "x,y",
  });
  const show = "sh -c 'cat; echo $A/$B/$C/$D'";
  const parts = await runJob(box, ...settings, "-cmdenv", "D=option", "-mapper", show, "-reducer", show);
  expect(parts).toEqual(["C:C//x,y/option\t\nchild/child//option\t\n"]);
});
