import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { diskStore } from "../../src/storage/disk-store.ts";
import { localLocation, pathOf, resolveLocation, rootOf } from "../../src/storage/location.ts";
import { readOnly } from "../../src/storage/read-only.ts";
import { sandbox } from "../support/sandbox.ts";
import { runScript, siteXml } from "./script.ts";

test("a path stays in its store, and its dots resolve as on a stack", () => {
  const names = fc.array(fc.constantFrom("..", ".", "", "a", "b c", "..."));
  fc.assert(
    fc.property(fc.constantFrom("hdfs://", "hdfs://nn:1", "s3a://bucket"), names, (root, parts) => {
      const stack = ["home"];
      for (const part of parts) {
        if (part === "..") stack.pop();
        else if (part !== "." && part !== "") stack.push(part);
      }
      for (const location of [
        resolveLocation([".", ...parts].join("/"), `${root}/home`),
        resolveLocation([root, "home", ...parts].join("/")),
      ])
        expect([rootOf(location), pathOf(location)]).toEqual([root, `/${stack.join("/")}`]);
    }),
    { seed: 1 },
  );
});

test("no path, glob or link leads out of the embedded HDFS", async () => {
  const box = sandbox({ "outside/secret": "secret" });
  mkdirSync(join(box.home, "hdfs/d"), { recursive: true });
  symlinkSync(box.path("outside"), join(box.home, "hdfs/d/link"));
  const { stdout } = await runScript(
    box,
    String.raw`
    hadoop fs -cat /../../work/outside/secret '/\.\./\.\./work/outside/sec*' '/{..,x}/{../work,x}/outside/*' $PWD/outside/secret /d/link/secret '/d/*/*'; echo $?
    hadoop fs -put outside/secret /d/link/new; echo $?
    hadoop streaming -input /d/link/secret -output /o; echo $?
    hadoop streaming -input file://$PWD/outside -output /d/link/o; echo $?
    hadoop fs -rm -r /d /d/link/secret; echo $?`,
  );
  expect(stdout).toBe("1\n1\n5\n5\nDeleted /d\n1\n");
  expect(box.list("outside")).toEqual(["secret"]);
});

test("an inherited fs.defaultFS counts only with --cluster", async () => {
  const box = sandbox({ "conf/core-site.xml": siteXml({ "fs.default.name": "file:///" }), here: "disk" });
  const env = { HADOOP_CONF_DIR: box.path("conf") };
  expect((await runScript(box, "hadoop fs -cat here; hadoop fs -fs local -cat here", [], env)).stdout).toBe(
    "disk",
  );
  expect((await runScript(box, "hadoop fs -cat here", ["--cluster"], env)).stdout).toBe("disk");
});

test("an input that is only on the disk gets a fix that works", async () => {
  const box = sandbox({ "data/in.txt": "x\n" });
  const job = ["hadoop", "streaming", "-input", "data/in.txt", "-output", "out"];
  const { stderr, status } = await box.howdah(...job);
  expect(status).toBe(5);
  expect(stderr).toContain("data/in.txt is on the local disk");
  await runScript(box, /Copy it there: (.*)/.exec(stderr)![1]!.replaceAll("howdah hadoop", "hadoop"));
  expect((await box.howdah(...job)).status).toBe(0);
});

test("a read-only store reads, and refuses to write", async () => {
  const box = sandbox({ kept: "x" });
  const [store, file] = [readOnly(diskStore), localLocation(box.path("kept"))];
  expect(await store.stat(file)).toMatchObject({ bytes: 1 });
  await expect(store.remove(file, false)).rejects.toThrow("read-only in a trial run");
  await expect(store.createWhole(file, { overwrite: true })).rejects.toThrow("read-only in a trial run");
  expect(box.read("kept")).toBe("x");
});
