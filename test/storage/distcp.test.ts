import { readdirSync, statSync, symlinkSync, truncateSync, utimesSync } from "node:fs";
import { join, relative } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { CLI, sandbox } from "../support/sandbox.ts";

type Box = ReturnType<typeof sandbox>;

const tree = (box: Box, folder: string) =>
  Object.fromEntries(
    readdirSync(box.path(folder), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => relative(box.path(folder), join(entry.parentPath, entry.name)))
      .map((name) => [name, box.read(join(folder, name))]),
  );

const FILES = { "a/x": "1", "a/d/z": "2", "b/y": "3", "t/old/x": "0", "t/old/a/x": "0" };
const OLD = { "old/x": "0", "old/a/x": "0" };

describe("distcp", () => {
  it.for([
    ["a t/new", { ...OLD, "new/x": "1", "new/d/z": "2" }],
    ["a t/old", { ...OLD, "old/a/d/z": "2" }],
    ["a/d b t/new", { ...OLD, "new/d/z": "2", "new/b/y": "3" }],
    ["b/y t/new/deep", { ...OLD, "new/deep": "3" }],
    ["b/y t/old/x", { ...OLD, "old/x": "3" }],
    ["-overwrite a b t/old", { ...OLD, "old/x": "1", "old/d/z": "2", "old/y": "3" }],
    ["-update -skipcrccheck -delete a t/old", { "old/x": "0", "old/d/z": "2" }],
    ["-update -delete --dry-run a t/old", OLD],
    ["-m 1 */[xy] t/new", { ...OLD, "new/x": "1", "new/y": "3" }],
    ["-f list t/new", { ...OLD, "new/x": "1", "new/b/y": "3" }],
  ] as const)("follows DistCp's path rules: %s", async ([words, expected]) => {
    const box = sandbox({ ...FILES, list: "\uFEFFa/x\r\n\r\nb\r\n" });
    expect(await box.howdah("distcp", ...words.split(" "))).toMatchObject({ status: 0 });
    expect(tree(box, "t")).toEqual(expected);
  });

  it.for([
    ["-delete a t", "-delete needs -update"],
    ["-update -overwrite a t", "cannot be combined"],
    ["a missing t", "missing does not exist"],
    ["-update a t/old t/new", "would both be copied"],
    ["a t/old/a t/new", "would both be copied"],
    ["a b t/old/x", "is a file"],
    ["-update -delete t/old/a t/old", "would delete the source"],
    ["-update -delete t/old/a link", "would delete the source"],
    ["-overwrite t/old link", "into itself"],
    ["a s3a://key:hush/hush@bucket/x", "holds credentials"],
  ] as const)("refuses %s, and changes nothing", async ([words, message]) => {
    const box = sandbox(FILES);
    symlinkSync("t/old", box.path("link"));
    const { status, stderr } = await box.howdah("distcp", ...words.split(" "));
    expect(status).not.toBe(0);
    expect(stderr).toContain(message);
    expect(stderr).not.toContain("hush");
    expect(tree(box, "t")).toEqual(OLD);
  });

  it("makes any target equal to its source with -update -delete", async () => {
    const files = fc.dictionary(
      fc.constantFrom("f", "g", "d/f", "d/e/f", "e/é f"),
      fc.constantFrom("", "a", "b", "ab"),
    );
    const property = fc.asyncProperty(files, files, async (source, target) => {
      const box = sandbox({ "from/keep": "", "to/keep": "" });
      for (const [name, content] of Object.entries(source)) box.write(`from/${name}`, content);
      for (const [name, content] of Object.entries(target)) box.write(`to/${name}`, content);
      const { stdout } = await box.howdah("distcp", "-update", "-delete", "--json", "from", "to");
      const differing = Object.keys(source).filter((name) => source[name] !== target[name]);
      expect(JSON.parse(stdout)).toMatchObject({ status: "succeeded", filesCopied: differing.length });
      expect(tree(box, "to")).toEqual(tree(box, "from"));
    });
    await fc.assert(property, { seed: 6, numRuns: 10 });
  });

  it("with -i goes past a loop of links, but then deletes nothing and holds _SUCCESS back", async () => {
    const box = sandbox({ "a/x": "1", "a/_SUCCESS": "", "t/extra": "0" });
    symlinkSync(".", box.path("a/loop"));
    expect((await box.howdah("distcp", "-update", "a", "t")).stderr).toContain("link to a folder above it");
    expect((await box.howdah("distcp", "-i", "-update", "-delete", "a", "t")).stderr).toContain("1 failed");
    expect(tree(box, "t")).toEqual({ x: "1", extra: "0" });
  });

  it("keeps permissions and times with -ppt", async () => {
    const box = sandbox();
    box.write("a/x", "1", 0o751);
    utimesSync(box.path("a/x"), 1000, 1000);
    await box.howdah("distcp", "-ppt", "a", "t");
    expect(statSync(box.path("t/x"))).toMatchObject({ mode: 0o100751, mtimeMs: 1_000_000 });
  });

  it("leaves no partial file when it is interrupted", async () => {
    const box = sandbox({ "a/huge": "", "t/keep": "" });
    truncateSync(box.path("a/huge"), 2 ** 33);
    const { child, done } = box.start(process.execPath, [CLI, "distcp", "a/huge", "t"]);
    await expect.poll(() => box.list("t"), { interval: 5, timeout: 30_000 }).toHaveLength(2);
    child.kill("SIGINT");
    expect([(await done).status, box.list("t")]).toEqual([130, ["keep"]]);
  });

  it("speaks as Hadoop in the stand-in, where a plain path is the embedded HDFS", async () => {
    const box = sandbox(FILES);
    expect((await box.howdah("hadoop", "distcp", `file://${box.path("a")}`, "/in")).stderr).toContain(
      "Files Copied=2",
    );
    expect((await box.howdah("hadoop", "distcp", "/missing", "/in")).status).toBe(255);
    await box.howdah("distcp", "hdfs:///in", "back");
    expect(tree(box, "back")).toEqual(tree(box, "a"));
  });
});
