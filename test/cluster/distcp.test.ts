import { readdirSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { S3_ACCESS_KEY, S3_SECRET_KEY, WEBHDFS_URL } from "../../scripts/cluster/addresses.ts";
import { sandbox } from "../support/sandbox.ts";
import { asText, numberedLines, s3Folder } from "./storage-support.ts";
import { has, hdfsFolder, webhdfs } from "./support.ts";

describe.runIf(has("hdfs") && has("s3"))("distcp", () => {
  it("carries a tree from the disk to HDFS, to S3 and back", async () => {
    const big = numberedLines(180_000).toString();
    const box = sandbox({ "src/big": big, "src/a/b/c d+%": "c", "src/empty": "", "src/_SUCCESS": "" });
    await box.howdah("fs", "-mkdir", "src/hollow");
    const stops = ["src", (await hdfsFolder()).uri("t"), (await s3Folder()).uri("t"), "back"];
    for (const at of [0, 1, 2]) {
      const { stderr } = await box.howdah("distcp", stops[at]!, stops[at + 1]!);
      expect(stderr).toContain("4 files copied (18.0 MB)");
    }
    expect(await box.start("diff", ["-r", "src", "back"]).done).toMatchObject({ status: 0 });
    expect(readdirSync(box.temp)).toEqual([]);
  });

  it.for([
    ["HDFS to S3", hdfsFolder, s3Folder],
    ["HDFS to HDFS", hdfsFolder, hdfsFolder],
    ["S3 to S3", s3Folder, s3Folder],
  ] as const)("finds a change that keeps the length, from %s", async ([, sourceFolder, targetFolder]) => {
    const source = await sourceFolder({ "t/same": "1", "t/d/changed": "new", "t/added": "2" });
    const target = await targetFolder({ "t/same": "1", "t/d/changed": "old", "t/gone/x": "3" });
    const { stdout } = await sandbox().howdah(
      "distcp",
      "-update",
      "-delete",
      "--json",
      source.uri("t"),
      target.uri("t"),
    );
    expect(JSON.parse(stdout)).toMatchObject({ filesCopied: 2, filesSkipped: 1, deleted: 1 });
    expect(await target.readTree("t")).toEqual(await source.readTree("t"));
  });

  it("gives each side its own identity", async () => {
    const [box, hdfs, bucket] = [sandbox(), await hdfsFolder({ "from/f": "x" }), await s3Folder({ f: "y" })];
    await webhdfs("PUT", hdfs.path("to"), "op=MKDIRS&permission=700");
    await webhdfs("PUT", hdfs.path("to"), "op=SETOWNER&owner=bob");
    await webhdfs("PUT", hdfs.path("from"), "op=SETOWNER&owner=ann");
    await webhdfs("PUT", hdfs.path("from"), "op=SETPERMISSION&permission=700");
    const asAnn = ["distcp", "-D", "howdah.hdfs.user=ann", hdfs.uri("from/f"), hdfs.uri("to")];
    expect((await box.howdah(...asAnn)).stderr).toContain("Permission denied");
    await box.howdah(...asAnn, "--target-setting", "howdah.hdfs.user=bob");
    expect(asText(await hdfs.readTree("to"))).toEqual({ f: "x" });

    const keys = ["-D", `fs.s3a.access.key=${S3_ACCESS_KEY}`, "-D", "fs.s3a.secret.key=wrong"];
    const args = [
      "distcp",
      ...keys,
      "--source-setting",
      `fs.s3a.secret.key=${S3_SECRET_KEY}`,
      bucket.uri("f"),
    ];
    expect((await box.howdah(...args, bucket.uri("g"))).stderr).toContain(
      `refused access to ${bucket.uri("g")}`,
    );
    expect((await box.howdah(...args, "g")).status).toBe(0);
  });

  it("will not delete a source that the target holds under another name", async () => {
    const hdfs = await hdfsFolder({ "t/inner/f": "x" });
    const alias = WEBHDFS_URL.replace("http", "webhdfs") + hdfs.path("t/inner");
    const { stderr } = await sandbox().howdah("distcp", "-update", "-delete", alias, hdfs.uri("t"));
    expect(stderr).toContain("-delete would delete the source");
    expect(asText(await hdfs.readTree("t"))).toEqual({ "inner/f": "x" });
  });

  it.for([
    [[], ["a"], "old"],
    [[], ["a", "b/y"], "new"],
    [[], ["b/y"], "old/x"],
    [["-update", "-delete"], ["a", "b"], "old"],
  ] as const)("leaves the same tree as Hadoop's DistCp: %j", async ([flags, sources, target]) => {
    const files = { "a/x": "1", "a/d/z": "2", "b/y": "3", "b/e/w": "4", "old/x": "0", "old/a/x": "0" };
    const hdfs = await hdfsFolder();
    const argsFor = async (side: string) => {
      for (const [name, content] of Object.entries(files)) await hdfs.write(`${side}/${name}`, content);
      return [...flags, ...[...sources, target].map((name) => hdfs.uri(`${side}/${name}`))];
    };
    const real = ["distcp", "-Dmapreduce.framework.name=local", ...(await argsFor("real"))];
    const result = await sandbox().start("hadoop", real).done;
    expect(result.status, result.stderr).toBe(0);
    await sandbox().howdah("distcp", ...(await argsFor("ours")));
    expect(asText(await hdfs.readTree("ours"))).toEqual(asText(await hdfs.readTree("real")));
  });
});
