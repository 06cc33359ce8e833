import { delimiter } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";
import { runScript } from "./script.ts";

test("scripts for daemons do nothing, and hide real ones except with --cluster", async () => {
  const box = sandbox();
  box.write("real/stop-yarn.sh", "#!/bin/sh\necho stopped\n", 0o755);
  const env = { PATH: [box.path("real"), process.env.PATH].join(delimiter) };
  const script = "set -e; $HADOOP_HOME/sbin/start-dfs.sh; $HADOOP_HOME/bin/start-all.sh; stop-yarn.sh";
  for (const flags of [[], ["--standalone"]]) {
    const result = await runScript(box, script, flags, env);
    expect(result).toMatchObject({ status: 0, stdout: "" });
    expect(result.stderr).toContain("stop-yarn.sh did nothing");
  }
  expect((await runScript(box, "stop-yarn.sh", ["--cluster"], env)).stdout).toBe("stopped\n");
});

test("a HADOOP_HOME that is written again with --cluster loses them", async () => {
  const box = sandbox();
  await box.howdah("hadoop-home", "hadoop");
  expect(box.list("hadoop/sbin")).toContain("stop-dfs.sh");
  await box.howdah("hadoop-home", "hadoop", "--cluster");
  expect(box.list("hadoop/sbin")).toEqual([]);
  expect(box.list("hadoop/bin")).toEqual(["hadoop", "hdfs", "mapred", "yarn"]);
});
