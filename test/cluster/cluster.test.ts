import { networkInterfaces } from "node:os";
import { describe, expect, test } from "vitest";
import { NODE_MANAGER_PORTS, type NodeManagerName } from "../../scripts/cluster/addresses.ts";
import { sandbox } from "../support/sandbox.ts";
import {
  aggregatedStderr,
  application,
  hadoopStreaming,
  has,
  hdfsFolder,
  kill,
  restart,
  webhdfs,
} from "./support.ts";

test("the network has loopback only", () => {
  expect(Object.keys(networkInterfaces())).toEqual(["lo"]);
});

describe.runIf(has("hdfs"))("HDFS", () => {
  test("WebHDFS and `hdfs dfs` see the same file", async () => {
    const hdfs = await hdfsFolder({ "a b.txt": "0123456789" });
    const range = await webhdfs("GET", hdfs.path("a b.txt"), "op=OPEN&offset=2&length=3");
    expect(await range.text()).toBe("234");
    const cat = await sandbox().start("hdfs", ["dfs", "-cat", hdfs.path("a b.txt")]).done;
    expect(cat).toMatchObject({ status: 0, stdout: "0123456789" });
  });

  test.each(["namenode", "datanode"] as const)("a file outlives a killed %s", async (daemon) => {
    const hdfs = await hdfsFolder({ file: "kept" });
    await kill(daemon);
    await expect(hdfs.read("file")).rejects.toThrow(/fetch failed|terminated/);
    await restart(daemon);
    expect((await hdfs.read("file")).toString()).toBe("kept");
  });
});

describe.runIf(has("s3"))("S3", () => {
  function curl(secret: string, path: string, ...args: string[]) {
    const { AWS_ACCESS_KEY_ID, AWS_ENDPOINT_URL, AWS_REGION } = process.env;
    const signing = ["--aws-sigv4", `aws:amz:${AWS_REGION}:s3`, "--user", `${AWS_ACCESS_KEY_ID}:${secret}`];
    const unsignedBody = ["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"];
    const url = `${AWS_ENDPOINT_URL}/${path}`;
    return sandbox().start("curl", ["-sS", "--fail-with-body", ...signing, ...unsignedBody, ...args, url])
      .done;
  }

  test("stores an object, and refuses a wrong secret", async () => {
    const secret = process.env.AWS_SECRET_ACCESS_KEY!;
    const bucket = `first-${Date.now()}`;
    expect(await curl(secret, bucket, "-XPUT")).toMatchObject({ status: 0 });
    const body = ["-H", "content-type: text/plain", "-d", "hello"];
    expect(await curl(secret, `${bucket}/key`, "-XPUT", ...body)).toMatchObject({ status: 0 });
    expect((await curl(secret, `${bucket}/key`)).stdout).toBe("hello");
    expect((await curl("wrong", `${bucket}/key`)).stdout).toContain("SignatureDoesNotMatch");
  });
});

describe.runIf(has("yarn"))("YARN", () => {
  const ONE_MAP = ["-D", "mapreduce.job.maps=1"];

  test("runs a Streaming job", async () => {
    const hdfs = await hdfsFolder({ in: "b\na\nb\n" });
    const paths = ["-input", hdfs.path("in"), "-output", hdfs.path("out")];
    const job = await hadoopStreaming([...ONE_MAP, ...paths, "-mapper", "cat", "-reducer", "uniq"]);
    expect(job.status, job.stderr).toBe(0);
    expect(job.stderr).not.toContain("job_local");
    expect((await hdfs.read("out/part-00000")).toString()).toBe("a\t\nb\t\n");
  });

  test("keeps a failed task's stderr, in the queue that the job chose", async () => {
    const hdfs = await hdfsFolder({ in: "a\n" });
    const settings = [...ONE_MAP, "-D", "mapreduce.map.maxattempts=1", "-D", "mapreduce.job.queuename=other"];
    const paths = ["-input", hdfs.path("in"), "-output", hdfs.path("out")];
    const job = await hadoopStreaming([...settings, "-files", "fail.sh", ...paths, "-mapper", "sh fail.sh"], {
      "fail.sh": "cat >/dev/null; echo 'my own words' >&2; exit 3",
    });
    expect(job.status).toBe(1);
    expect(job.stderr).toContain("failed with state FAILED");
    expect(await aggregatedStderr(job.applicationId)).toContain("my own words");
    expect(await application(job.applicationId)).toMatchObject({
      finalStatus: "FAILED",
      queue: "root.other",
    });
  });

  test("finishes a job whose NodeManager is killed under a task", async () => {
    const hdfs = await hdfsFolder({ in: "a\n" });
    const box = sandbox({ node: "" });
    // The first attempt says where it runs, and then waits to be killed.
    const script = `[ -s ${box.path("node")} ] || { echo $NM_PORT >${box.path("node")}; sleep 600; }; cat`;
    const settings = [...ONE_MAP, "-D", "mapreduce.job.reduces=0", "-D", "mapreduce.map.speculative=false"];
    const paths = ["-input", hdfs.path("in"), "-output", hdfs.path("out")];
    const running = hadoopStreaming([...settings, "-files", "map.sh", ...paths, "-mapper", "sh map.sh"], {
      "map.sh": script,
    });
    await expect.poll(() => box.read("node"), { timeout: 300_000 }).toMatch(/\n/);
    const isFirst = Number(box.read("node")) === NODE_MANAGER_PORTS.nodemanager1;
    const node: NodeManagerName = isFirst ? "nodemanager1" : "nodemanager2";
    await kill(node);
    const job = await running;
    expect(job.status, job.stderr).toBe(0);
    expect((await hdfs.read("out/part-00000")).toString()).toBe("a\t\n");
    await restart(node);
    const nodes = await box.start("yarn", ["node", "-list"]).done;
    expect(nodes.stdout).toContain("Total Nodes:2");
  });
});
