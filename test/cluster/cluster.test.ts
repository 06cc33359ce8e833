import { networkInterfaces } from "node:os";
import { describe, expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";
import { has, hdfsFolder, kill, restart, webhdfs } from "./support.ts";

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
