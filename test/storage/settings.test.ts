import { describe, expect, it } from "vitest";
import { Configuration } from "../../src/config/configuration.ts";
import { nameNodeUrls } from "../../src/storage/hdfs/addresses.ts";
import { sandbox } from "../support/sandbox.ts";

describe("a NameNode's web address", () => {
  const own = { "fs.defaultFS": "hdfs://nn:9000", "dfs.namenode.http-address": "0.0.0.0:50070" };
  const pair = {
    "dfs.ha.namenodes.prod": "a,b",
    "dfs.namenode.rpc-address.prod.a": "one:8020",
    "dfs.namenode.rpc-address.prod.b": "two:8020",
    "dfs.namenode.http-address.prod.b": "two:81",
  };

  it.for([
    ["hdfs://nn:8020", {}, "http://nn:9870/"],
    ["webhdfs://gateway:14000", own, "http://gateway:14000/"],
    ["swebhdfs://nn", {}, "https://nn:9871/"],
    ["hdfs://nn:9000", own, "http://nn:50070/"],
    ["hdfs://other:9000", own, "http://other:9870/"],
    ["hdfs://nn", { "dfs.http.policy": "HTTPS_ONLY" }, "https://nn:9871/"],
    ["hdfs://prod", pair, "http://one:9870/ http://two:81/"],
    ["hdfs://two", pair, "http://two:81/"],
    [
      "hdfs://b",
      { "howdah.hdfs.urls": "http://a", "howdah.hdfs.b.urls": "https://b/knox" },
      "https://b/knox",
    ],
  ] as const)("of %s with %j", ([root, properties, expected]) => {
    const settings = new Configuration();
    for (const [name, value] of Object.entries<string>(properties)) settings.set(name, value);
    expect(nameNodeUrls(root, settings).join(" ")).toBe(expected);
  });
});

it("gives scripts the user's own secrets, but no store's", async () => {
  const box = sandbox({ in: "x\n" });
  const settings = ["-D", "fs.s3a.secret.key=hush-hush", "-D", "my.api.token=mine"];
  await box.howdah("streaming", ...settings, "-input", "in", "-output", "out", "-mapper", "env");
  expect(box.read("out/part-00000")).toContain("my_api_token=mine");
  expect(box.read("out/part-00000")).not.toContain("hush-hush");
});

it("a store's secret reaches no task through a reference", async () => {
  const box = sandbox({ in: "a\n" });
  const reference = "${fs.s3a.secret.key}";
  const settings = ["-D", "fs.s3a.secret.key=hush-hush", "-D", `k=${reference}`, "-cmdenv", `K=${reference}`];
  await box.howdah("streaming", ...settings, "-input", "in", "-output", "out", "-mapper", "printenv k K");
  expect(box.read("out/part-00000")).toBe(`${reference}\t\n`.repeat(2));
});
