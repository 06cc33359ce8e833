import { randomBytes } from "node:crypto";
import { describe, expect, it } from "vitest";
import { WEBHDFS_URL } from "../../scripts/cluster/addresses.ts";
import { propertiesAsXml } from "../../src/config/xml.ts";
import { CLI, sandbox } from "../support/sandbox.ts";
import { type Fault, asText, faultyProxy } from "./storage-support.ts";
import { has, hdfsFolder } from "./support.ts";

const refusal = (status: number, exception: string, message: string) => ({
  status,
  body: JSON.stringify({ RemoteException: { exception, message } }),
});
const STANDBY = refusal(
  403,
  "StandbyException",
  "Operation category READ is not supported in state standby.",
);

describe.runIf(has("hdfs"))("HDFS", () => {
  it("lists a folder of several pages, and falls back where there are none", async () => {
    const names = Array.from({ length: 17 }, (_, at) => `é+ %${at}`).toSorted();
    const [box, remote] = [sandbox(), await hdfsFolder(Object.fromEntries(names.map((name) => [name, ""])))];
    let pages = 0;
    const counting = await faultyProxy(
      WEBHDFS_URL,
      ({ url }) => void (pages += Number(url!.includes("_BATCH"))),
    );
    const old = await faultyProxy(WEBHDFS_URL, ({ url }) =>
      url!.includes("_BATCH") ? refusal(400, "IllegalArgumentException", "No enum constant") : undefined,
    );
    for (const { url } of [counting, old]) {
      const folder = url.replace("http", "webhdfs") + remote.folder;
      const { stdout } = await box.howdah("fs", "-ls", "-C", folder);
      expect(stdout).toBe(names.map((name) => `${folder}/${name}\n`).join(""));
    }
    expect(pages).toBe(4);
  });

  it("finds a name service's active NameNode, and follows a fail-over in mid-job", async () => {
    const remote = await hdfsFolder({ in: "b\na\n" });
    let answered = 0;
    const dead = await faultyProxy(WEBHDFS_URL, () => undefined);
    const first = await faultyProxy(WEBHDFS_URL, () => (++answered > 6 ? STANDBY : undefined));
    // For a moment neither is active.
    const second = await faultyProxy(WEBHDFS_URL, () => (answered < 9 ? STANDBY : undefined));
    dead.close();
    const site = propertiesAsXml([
      ["fs.defaultFS", "hdfs://prod"],
      ["dfs.ha.namenodes.prod", "dead, second, first"],
      ...Object.entries({ dead, first, second }).map(
        ([id, { url }]) => [`dfs.namenode.http-address.prod.${id}`, new URL(url).host] as const,
      ),
    ]);
    const box = sandbox({ "conf/hdfs-site.xml": site });
    const paths = ["-input", `hdfs://${remote.path("in")}`, "-output", `hdfs://prod${remote.path("out")}`];
    const env = { HADOOP_CONF_DIR: box.path("conf") };
    const result = await box.start(process.execPath, [CLI, "streaming", ...paths, "-mapper", "cat"], { env })
      .done;
    expect(result.status, result.stderr).toBe(0);
    expect(asText(await remote.readTree("out"))).toEqual({ _SUCCESS: "", "part-00000": "a\t\nb\t\n" });
    expect(Math.min(first.faults.length, second.faults.length)).toBeGreaterThan(1);
  });

  it("appends, sets attributes, and makes a folder for only one of those who race", async () => {
    const [box, remote] = [sandbox({ more: "b" }), await hdfsFolder({ f: "a" })];
    await box.howdah("fs", "-appendToFile", "more", remote.uri("f"));
    await box.howdah("fs", "-chmod", "640", remote.uri("f"));
    await box.howdah("fs", "-chown", "ann:staff", remote.uri("f"));
    expect((await box.howdah("fs", "-stat", "%b %a %u %g", remote.uri("f"))).stdout).toBe(
      "2 640 ann staff\n",
    );
    const racers = await Promise.all([1, 2, 3].map(() => box.howdah("fs", "-mkdir", remote.uri("lock"))));
    expect(racers.filter(({ status }) => status === 0)).toHaveLength(1);
    expect((await box.howdah("fs", "-ls", remote.uri(""))).stdout).toContain("Found 2 items");
  });

  it("resumes a long upload at the byte that HDFS has, however it breaks", async () => {
    const content = randomBytes(60_000_000);
    const [box, remote] = [sandbox({ content }), await hdfsFolder()];
    // Empty appends wait for the file to be closed, as many as a busy HDFS needs. Then its length is asked.
    const onEmpty = [refusal(403, "AlreadyBeingCreatedException", "The file is still open.")];
    const onData: Fault[] = [
      { cutRequestAt: 30_000_000 },
      { cutRequestAt: 15_000_000 },
      { losesAnswer: true },
    ];
    const writes: string[] = [];
    let lastOp: string | undefined;
    const proxy = await faultyProxy(WEBHDFS_URL, ({ url }) => {
      const [before, op] = [lastOp, (lastOp = /op=(\w+)/.exec(url!)?.[1])];
      if (op !== "CREATE" && op !== "APPEND") return undefined;
      writes.push(op);
      return (op === "CREATE" || before === "GETFILESTATUS" ? onData : onEmpty).shift();
    });
    const result = await box.howdah(
      "fs",
      "-D",
      `howdah.hdfs.urls=${proxy.url}`,
      "-put",
      "content",
      remote.uri("f"),
    );
    expect([result.status, proxy.faults.length], result.stderr).toEqual([0, 4]);
    expect(writes.lastIndexOf("CREATE")).toBe(0);
    expect((await remote.read("f")).equals(content)).toBe(true);
  });

  it("explains a refusal without showing the token", async () => {
    const [box, remote] = [sandbox({ f: "" }), await hdfsFolder()];
    const denied = await box.howdah("distcp", "-D", "howdah.hdfs.user=nobody", "f", remote.uri("f"));
    expect(denied.stderr).toMatch(/Permission denied: user=nobody[^]*HADOOP_USER_NAME/);
    const secured = await faultyProxy(WEBHDFS_URL, ({ url }) =>
      refusal(401, "SecurityException", `Refused ${url}`),
    );
    const settings = ["-D", `howdah.hdfs.urls=${secured.url}`, "-D", "howdah.hdfs.token=hush-hush"];
    const { stderr } = await box.howdah("fs", ...settings, "-ls", remote.uri(""));
    expect(stderr).toMatch(/delegation=<hidden>[^]*kinit/);
  });

  it("ships a folder", async () => {
    const [box, remote] = [sandbox({ in: "a\n" }), await hdfsFolder({ "side/word": "b\n" })];
    const job = ["-input", "in", "-output", "out", "-mapper", "cat d/word"];
    await box.howdah("streaming", "-files", `${remote.uri("side")}#d`, ...job);
    expect(box.read("out/part-00000")).toBe("b\t\n");
  });

  it("tells another service's JSON from an answer", async () => {
    const other = await faultyProxy(WEBHDFS_URL, () => ({ status: 200, body: '{"status":"ok"}' }));
    const { stderr } = await sandbox().howdah(
      "fs",
      "-D",
      `howdah.hdfs.urls=${other.url}`,
      "-ls",
      (await hdfsFolder({})).uri(""),
    );
    expect(stderr).toContain("is not WebHDFS's");
  });

  it("goes through Hadoop's own command where the site needs Kerberos", async () => {
    const [box, remote] = [sandbox(), await hdfsFolder({ "in/é (1),x": "b\na\n" })];
    const unused = await faultyProxy(WEBHDFS_URL, () => ({ status: 401, body: "" }));
    const settings = [
      "-D",
      "hadoop.security.authentication=kerberos",
      "-D",
      `howdah.hdfs.urls=${unused.url}`,
    ];
    const paths = ["-input", remote.uri("in"), "-output", remote.uri("out")];
    const result = await box.howdah("streaming", ...settings, ...paths, "-mapper", "cat");
    expect(result.status, result.stderr).toBe(0);
    expect(asText(await remote.readTree("out"))).toEqual({ _SUCCESS: "", "part-00000": "a\t\nb\t\n" });
    expect(unused.faults).toEqual([]);
  });
});
