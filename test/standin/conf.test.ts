import { expect, test } from "vitest";
import { readProperties } from "../../src/config/xml.ts";
import { CLI, sandbox } from "../support/sandbox.ts";
import { runScript, siteXml } from "./script.ts";

const including = (href: string) =>
  `<configuration xmlns:xi="http://www.w3.org/2001/XInclude"><xi:include href="${href}"/></configuration>`;

test("howdah conf shows each value with its source, and masks secrets", async () => {
  const box = sandbox({
    "conf/core-site.xml": `\uFEFF${including("more.xml")}`,
    "conf/more.xml": siteXml({ "fs.s3a.secret.key": "hush", "mapred.reduce.tasks": "2" }),
    "job.xml": siteXml({ path: "/${day}", "mapreduce.job.reduces": "" }),
  });
  const env = { HADOOP_CONF_DIR: "conf" };
  const { stdout } = await box.start(process.execPath, [CLI, "conf", "-conf", "job.xml", "-Dday=7"], { env })
    .done;
  expect(stdout.replaceAll(`${box.folder}/`, "").split("\n")).toEqual([
    "day=7  (-D)",
    "fs.s3a.secret.key=<hidden:fs.s3a.secret.key>  (conf/more.xml)",
    "mapreduce.job.reduces=2  (conf/more.xml)",
    "path=/7  (job.xml)",
    "",
  ]);
});

test("howdah conf masks a secret in the other properties that hold it", async () => {
  const pairs = [
    "db.password=hunter2222",
    "b.password=abc",
    "dsn=scott/${db.password}@x ${b.password} hunter2222",
  ];
  const { stdout } = await sandbox().howdah("conf", "dsn", ...pairs.flatMap((pair) => ["-D", pair]));
  expect(stdout).toBe("dsn=scott/<hidden:db.password>@x <hidden:b.password> <hidden:db.password>  (-D)\n");
});

test("getconf gives Hadoop's default for a key that is not set, under either of its names", async () => {
  const script =
    "hdfs getconf -confKey dfs.block.size; hdfs getconf -Ddfs.replication=2 -confKey dfs.replication";
  expect((await runScript(sandbox(), script)).stdout).toBe("134217728\n2\n");
});

test.each([
  ["<configuration><property></configuration>", /line 1/],
  ["<project/>", /starts with <project>/],
  [including("bad.xml"), /more than 100 files/],
  [including("absent.xml"), /absent.xml does not exist/],
])("%s is refused with its cause", async (xml, cause) => {
  await expect(readProperties(sandbox({ "bad.xml": xml }).path("bad.xml"))).rejects.toThrow(cause);
});
