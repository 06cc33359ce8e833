import { describe, expect, it } from "vitest";
import { S3_ACCESS_KEY, S3_SECRET_KEY, S3_URL } from "../../scripts/cluster/addresses.ts";
import { inParallel } from "../../src/base/parallel.ts";
import { CLI, sandbox } from "../support/sandbox.ts";
import { BUCKET, faultyProxy, s3Folder } from "./storage-support.ts";
import { has } from "./support.ts";

const DENIED = { status: 403, body: "" };
const through = ({ url }: { url: string }) => [
  "-D",
  `fs.s3a.endpoint=${url}`,
  "-D",
  "howdah.store.attempts=2",
];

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
    const [changes, seen] = [[] as string[], new Set<string>()];
    const proxy = await faultyProxy(S3_URL, ({ method, url, headers }) => {
      // The server now and then fails a request, which is then sent again.
      if (seen.size === seen.add(`${method} ${url}`).size) return undefined;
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

  it("keeps jobs from an output that an overwrite left half new", async () => {
    const [box, remote] = [
      sandbox({ in: "a\nb\n" }),
      await s3Folder({ "out/part-00001": "old\n", "out/_SUCCESS": "" }),
    ];
    const proxy = await faultyProxy(S3_URL, ({ method, url }) =>
      method === "POST" && /part-00001.*uploadId/.test(url!) ? DENIED : undefined,
    );
    const job = [
      "streaming",
      "-input",
      "in",
      "-output",
      remote.uri("out"),
      "-mapper",
      "cat",
      "-numReduceTasks",
      "2",
      "--overwrite",
    ];
    expect((await box.howdah(...job, ...through(proxy))).stderr).toContain(
      "holds only some of the new files",
    );
    const read = () =>
      box.howdah("streaming", "-input", remote.uri("out"), "-output", "copy", "-mapper", "cat");
    expect((await read()).stderr).toContain("is not whole");
    await box.howdah("fs", "-rm", remote.uri("out/_COMMITTING"));
    expect([(await box.howdah(...job)).status, (await read()).status]).toEqual([0, 0]);
    expect(box.read("copy/part-00000")).toBe("a\t\nb\t\n");
  });

  it("succeeds with a note for a user who may write but not delete", async () => {
    const [box, remote] = [sandbox({ in: "a\n" }), await s3Folder()];
    const proxy = await faultyProxy(S3_URL, ({ method }) => (method === "DELETE" ? DENIED : undefined));
    const { status, stderr } = await box.howdah(
      "streaming",
      "-input",
      "in",
      "-output",
      remote.uri("out"),
      ...through(proxy),
    );
    expect([status, stderr]).toEqual([0, expect.stringMatching(/fs -rm .*_COMMITTING/)]);
    expect((await box.howdah("streaming", "-input", remote.uri("out"), "-output", "copy")).status).toBe(0);
  });

  it("takes no other page for an empty listing", async () => {
    const [box, remote] = [sandbox({ "mirror/a": "a" }), await s3Folder({ "d/a": "a" })];
    const proxy = await faultyProxy(S3_URL, ({ url }) =>
      url!.includes("delimiter") ? { status: 200, body: "" } : undefined,
    );
    const { stderr } = await box.howdah(
      "distcp",
      ...through(proxy),
      "-update",
      "-delete",
      remote.uri("d"),
      "mirror",
    );
    expect([stderr, box.list("mirror")]).toEqual([expect.stringContaining("is not a listing"), ["a"]]);
  });

  /** This server cannot hold such keys as Amazon's can, so the folder's listing is given. */
  function listing(folder: string, files: string[], prefixes: string[]) {
    const entries = [
      ...files.map((name) => `<Contents><Key>${folder}/${name}</Key><Size>2</Size></Contents>`),
      ...prefixes.map((name) => `<CommonPrefixes><Prefix>${folder}/${name}/</Prefix></CommonPrefixes>`),
    ];
    const body = `<ListBucketResult><IsTruncated>false</IsTruncated>${entries.join("")}</ListBucketResult>`;
    return faultyProxy(S3_URL, ({ url }) => {
      const query = new URL(url!, S3_URL).searchParams;
      return query.has("delimiter") && query.get("prefix") === `${folder}/`
        ? { status: 200, body }
        : undefined;
    });
  }

  it("does not let a key with // lead a glob back to its own folder", async () => {
    const [box, remote] = [sandbox(), await s3Folder({ "g/keep.csv": "k\n", "g/day/old.csv": "o\n" })];
    const proxy = await listing(`${remote.folder}/g`, ["keep.csv"], ["", "day"]);
    expect(
      (await box.howdah("fs", ...through(proxy), "-rm", "-r", remote.uri("g/*/*.csv"))).stderr,
    ).toContain("a key holds //");
    expect(Object.keys(await remote.readTree("g"))).toEqual(["keep.csv"]);
  });

  it("matches both a file and a folder of one name", async () => {
    const remote = await s3Folder({ "g/x/y": "y\n" });
    const proxy = await listing(`${remote.folder}/g`, ["x"], ["x"]);
    const { stdout } = await sandbox().howdah(
      "distcp",
      ...through(proxy),
      "-update",
      "--dry-run",
      remote.uri("g/*"),
      "copy",
    );
    expect(stdout.match(/g\/x\S*/g)!.toSorted()).toEqual(["g/x", "g/x/y"]);
  });

  it("will not delete a source that it reaches at another address", async () => {
    const [box, remote] = [sandbox(), await s3Folder({ "t/in/a": "a" })];
    const { url } = await faultyProxy(S3_URL, () => undefined);
    const options = ["-update", "-delete", "--target-setting", `fs.s3a.endpoint=${url}`];
    expect((await box.howdah("distcp", ...options, remote.uri("t/in"), remote.uri("t"))).stderr).toContain(
      "would delete the source",
    );
  });

  it("leaves no _SUCCESS over a half updated copy, and brings it back with the rest", async () => {
    const parts = (text: string) => ({ "d/part-0": text, "d/part-1": text, "d/_SUCCESS": "" });
    const [box, remote] = [sandbox(parts("newer")), await s3Folder(parts("old"))];
    const proxy = await faultyProxy(S3_URL, ({ method, url }) =>
      method === "PUT" && url!.includes("part-1") ? DENIED : undefined,
    );
    const namesAfter = async (...args: string[]) => {
      await box.howdah(...args);
      return Object.keys(await remote.readTree("d"));
    };
    expect(await namesAfter("distcp", ...through(proxy), "-update", "d", remote.uri("d"))).toEqual([
      "part-0",
      "part-1",
    ]);
    expect(await namesAfter("distcp", "-update", "d", remote.uri("d"))).toContain("_SUCCESS");
    box.write("d/part-0", "newest");
    expect(await namesAfter("distcp", "-update", "d", remote.uri("d"))).toContain("_SUCCESS");
    expect(await namesAfter("fs", ...through(proxy), "-put", "-f", "d", remote.uri(""))).toEqual([
      "part-0",
      "part-1",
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
