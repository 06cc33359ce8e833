import { symlinkSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { CLI, sandbox } from "../support/sandbox.ts";
import { runScript } from "./script.ts";
import { spawn } from "node:child_process";

/** A `-put -` that has passed every check and waits for the rest of its input. */
async function openPut(box: ReturnType<typeof sandbox>, text: string) {
  const before = box.list().length;
  const child = spawn(process.execPath, [CLI, "fs", "-put", "-", "name"], { cwd: box.folder });
  const status = new Promise((resolve) => child.on("close", resolve));
  child.stdin.write(text);
  await vi.waitFor(() => expect(box.list()).toHaveLength(before + 1), 30_000);
  return { child, status };
}

test("of two commands racing for a name, one wins whole and the other fails", async () => {
  const box = sandbox();
  const [slow, fast] = [await openPut(box, "slow"), await openPut(box, "fast")];
  fast.child.stdin.end();
  expect(await fast.status).toBe(0);
  slow.child.stdin.end();
  expect(await slow.status).toBe(1);
  expect([box.list(), box.read("name")]).toEqual([["name"], "fast"]);
});

test("an interrupted copy leaves nothing", async () => {
  const box = sandbox();
  const { child, status } = await openPut(box, "half");
  child.kill("SIGINT");
  expect(await status).toBe(130);
  expect(box.list()).toEqual([]);
});

test("getmerge replaces nothing without -f, and leaves out no folder", async () => {
  const box = sandbox({ "d/a": "1", "d/.a.crc": "?", "d/_logs/x": "?", "e/sub/b": "2", old: "old" });
  expect((await box.howdah("fs", "-getmerge", "d", "old")).stderr).toContain("Add -f");
  expect((await box.howdah("fs", "-getmerge", "-f", "e", "old")).stderr).toContain("would be left out");
  expect(box.read("old")).toBe("old");
  await box.howdah("fs", "-getmerge", "-f", "d", "old");
  expect(box.read("old")).toBe("1");
});

test("a move deletes neither its only copy nor what a link leads to", async () => {
  const box = sandbox({ a: "a", "kept/b": "b", "d/c": "c" });
  symlinkSync(".", box.path("here"));
  symlinkSync("../kept", box.path("d/link"));
  expect((await box.howdah("fs", "-moveFromLocal", "-f", "a", "here/a")).status).toBe(1);
  expect((await box.howdah("fs", "-moveFromLocal", "d", "moved")).status).toBe(0);
  expect([box.read("a"), box.read("kept/b"), box.read("moved/link/b"), box.exists("d")]).toEqual([
    "a",
    "b",
    "b",
    false,
  ]);
});

test("a walk stops at a link to a folder above it", async () => {
  const box = sandbox({ "d/a": "a" });
  symlinkSync(".", box.path("d/loop"));
  expect(await box.howdah("fs", "-find", "d")).toMatchObject({ status: 1, stdout: "d\nd/a\nd/loop\n" });
});

test("the embedded HDFS appends, and keeps owners and replication through a move", async () => {
  const { stdout } = await runScript(
    sandbox({ a: "a" }),
    `hadoop fs -appendToFile a a /f; hadoop fs -chown bob:staff /f
    hadoop fs -setrep 3 /f; hadoop fs -mv /f /g; hadoop fs -stat '%u %g %r %b' /g`,
  );
  expect(stdout).toBe("Replication 3 set: /f\nbob staff 3 2\n");
});

test("checksum is the same on any store, and a command that Howdah lacks says so", async () => {
  const { stdout, stderr } = await runScript(
    sandbox({ a: "a" }),
    "hadoop fs -put a /a; hadoop fs -checksum /a file://$PWD/a | cut -f2,3; hadoop fs -setfacl -b /a",
  );
  expect(stdout).toBe("MD5\t0cc175b9c0f1b6a831c399e269772661\n".repeat(2));
  expect(stderr).toContain("-setfacl: Howdah does not support");
});

test("copySeqFileToLocal writes lengths in the chosen order, or none", async () => {
  const header = ["org.apache.hadoop.io.Text", "org.apache.hadoop.io.Text"]
    .map((name) => `\x19${name}`)
    .join("");
  const box = sandbox({
    seq: `SEQ\x06${header}\0\0\0\0\0\0${"s".repeat(16)}\0\0\0\x05\0\0\0\x02\x01k\x02vv`,
  });
  await box.howdah("fs", "-copySeqFileToLocal", "seq", "little");
  await box.howdah("fs", "-Dstream.bistreaming.byte.order=big", "-copySeqFileToLocal", "seq", "big");
  await box.howdah("fs", "-copySeqFileToLocal", "-ignoreLen", "seq", "bare");
  expect(["little", "big", "bare"].map((name) => box.read(name))).toEqual([
    "\x01\0\0\0k\x02\0\0\0vv",
    "\0\0\0\x01k\0\0\0\x02vv",
    "kvv",
  ]);
});

test("a folder is moved with the links between its files", async () => {
  const box = sandbox({ "logs/a.log": "a", "to/keep": "" });
  symlinkSync("a.log", box.path("logs/latest"));
  expect((await box.howdah("fs", "-moveFromLocal", "logs", "to")).status).toBe(0);
  expect([box.list(), box.read("to/logs/latest")]).toEqual([["to"], "a"]);
});

test.each(["from", "from/*"])("a copy of %s that lacks a part lacks _SUCCESS too", async (source) => {
  const box = sandbox({ "from/_SUCCESS": "", "from/part-0": "a", "to/keep": "" });
  box.write(source === "from" ? "to/from/_SUCCESS" : "to/_SUCCESS", "");
  symlinkSync("absent", box.path("from/part-1"));
  expect((await box.howdah("fs", "-cp", "-f", source, "to")).status).toBe(1);
  expect(box.list(source === "from" ? "to/from" : "to").filter((name) => name !== "keep")).toEqual([
    "part-0",
  ]);
});
