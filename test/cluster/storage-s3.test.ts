import { describe, expect, it } from "vitest";
import { S3_ACCESS_KEY, S3_SECRET_KEY, S3_URL } from "../../scripts/cluster/addresses.ts";
import { inParallel } from "../../src/base/parallel.ts";
import { CLI, sandbox } from "../support/sandbox.ts";
import { BUCKET, faultyProxy, s3Folder } from "./storage-support.ts";
import { has } from "./support.ts";

describe.runIf(has("s3"))("S3", () => {
  it("lists and deletes more keys than one page holds, even if a page is cut", async () => {
    const [box, remote] = [sandbox(), await s3Folder()];
    const names = Array.from({ length: 1010 }, (_, at) => `d/${at}`).toSorted();
    await inParallel(names, 16, (name) => remote.write(name, ""));
    const proxy = await faultyProxy(S3_URL, ({ url }) =>
      url!.includes("delimiter") && proxy.faults.length < 2
        ? { cutResponseAt: 70_000, cleanly: proxy.faults.length === 1 }
        : undefined,
    );
    const listed = await box.howdah("fs", "-D", `fs.s3a.endpoint=${proxy.url}`, "-ls", "-C", remote.uri("d"));
    expect(listed.stdout, listed.stderr).toBe(names.map((name) => `${remote.uri(name)}\n`).join(""));
    expect(proxy.faults).toHaveLength(2);
    await box.howdah("fs", "-rm", "-r", remote.uri("d"));
    expect(await remote.readTree("d")).toEqual({});
  });

  it("shows nothing before the commit, writes _SUCCESS last, and copies no object", async () => {
    const [box, remote] = [sandbox({ "in/1": "a\n", "in/2": "b\n" }), await s3Folder()];
    const changes: string[] = [];
    const proxy = await faultyProxy(S3_URL, ({ method, url, headers }) => {
      const name = /out\/([^?-]*)/.exec(url!)?.[1];
      if (headers["x-amz-copy-source"]) changes.push("copy");
      if (method === "POST" && url!.includes("uploadId")) changes.push(`complete ${name}`);
      else if (url!.includes("x-id=")) changes.push(`${/x-id=(\w+)/.exec(url!)![1]} ${name}`);
      return undefined;
    });
    const options = ["-D", `fs.s3a.endpoint=${proxy.url}`, "-mapper", "cat", "-numReduceTasks", "0"];
    await box.howdah("streaming", "-input", "in", "-output", remote.uri("out"), ...options);
    expect(changes).toEqual([
      "UploadPart part",
      "UploadPart part",
      "PutObject _COMMITTING",
      "complete part",
      "complete part",
      "PutObject _SUCCESS",
      "DeleteObject _COMMITTING",
    ]);
  });

  it("aborts the uploads of a job that fails", async () => {
    const [box, remote] = [sandbox({ "in/1": "good\ngood\n", "in/2": "bad\n" }), await s3Folder()];
    let started = 0;
    const proxy = await faultyProxy(
      S3_URL,
      ({ url }) => void (started += Number(url!.includes("UploadPart"))),
    );
    const options = ["-D", `fs.s3a.endpoint=${proxy.url}`, "-mapper", "grep good", "-numReduceTasks", "0"];
    const result = await box.howdah(
      "streaming",
      "-input",
      "in",
      "-output",
      remote.uri("out"),
      ...options,
      "--workers",
      "1",
    );
    expect([result.status, started]).toEqual([1, 1]);
    expect([await remote.readTree("out"), await remote.openUploads()]).toEqual([{}, []]);
  });

  it("takes keys from a profile or a bucket's own settings, and explains wrong ones", async () => {
    const profile = `[mine]\naws_access_key_id=${S3_ACCESS_KEY}\naws_secret_access_key=${S3_SECRET_KEY}\n`;
    const [box, remote] = [sandbox({ profile }), await s3Folder({ f: "data" })];
    const env = {
      AWS_ACCESS_KEY_ID: undefined,
      AWS_SECRET_ACCESS_KEY: undefined,
      AWS_SHARED_CREDENTIALS_FILE: box.path("profile"),
    };
    const cat = (...settings: string[]) => {
      const args = [
        "fs",
        ...settings.map((setting) => `-Dfs.s3a.${setting}`),
        "-cat",
        remote.uri("f").replace("s3a", "s3"),
      ];
      return box.start(process.execPath, [CLI, ...args], { env }).done;
    };
    const wrong = [`access.key=${S3_ACCESS_KEY}`, "secret.key=hush-hush"];
    expect(await cat("profile=mine")).toMatchObject({ stdout: "data", stderr: "" });
    expect((await cat(...wrong, `bucket.${BUCKET}.secret.key=${S3_SECRET_KEY}`)).stdout).toBe("data");
    expect((await cat()).stderr).toContain("No credentials were found");
    const { stderr } = await cat(...wrong);
    expect(stderr).toContain("S3 refused access");
    expect(stderr).not.toContain("hush-hush");
    expect((await box.howdah("fs", "-ls", "s3a://no-such-bucket/x")).stderr).toContain(
      "no-such-bucket does not exist",
    );
  });
});
