// What must hold on HDFS and on S3 alike.
import { readFileSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { linesOf, script } from "../faults/rig.ts";
import { CLI, sandbox } from "../support/sandbox.ts";
import { STORES, asText, faultyProxy, isDataRead, isDataWrite, numberedLines } from "./storage-support.ts";
import { has } from "./support.ts";

const BIG = numberedLines(200_000);
const ODD_NAME = "a+b %20;é#&=.txt";

describe.for(STORES.filter(({ service }) => has(service)))(
  "$service",
  ({ remoteFolder, server, setting }) => {
    const through = (url: string) => ["-D", `${setting}=${url}`];
    const job = (output: string, ...rest: string[]) => [
      "streaming",
      "-input",
      "in",
      "-output",
      output,
      ...rest,
    ];

    it("puts, moves, lists, prints and deletes files", async () => {
      const [box, remote] = [
        sandbox({ [`d/${ODD_NAME}`]: "odd", "d/sub/empty": "" }),
        await remoteFolder({ keep: "" }),
      ];
      expect(await box.howdah("fs", "-put", "d", remote.uri("d"))).toMatchObject({ status: 0 });
      expect((await box.howdah("fs", "-put", "d/sub/empty", remote.uri("keep"))).stderr).toContain(
        "File exists",
      );
      await box.howdah("fs", "-mv", remote.uri("d/a*"), remote.uri("d/sub"));
      expect(asText(await remote.readTree("d"))).toEqual({ [`sub/${ODD_NAME}`]: "odd", "sub/empty": "" });
      expect((await box.howdah("fs", "-cat", remote.uri("d/*/*"))).stdout).toBe("odd");
      await box.howdah("fs", "-rm", "-r", remote.uri("d"));
      expect((await box.howdah("fs", "-ls", "-C", remote.uri(""))).stdout).toBe(`${remote.uri("keep")}\n`);
    });

    it("gives a job's local result, reading ranges in workers that get their settings from -D", async () => {
      const [box, remote] = [sandbox({ in: BIG }), await remoteFolder({ in: BIG })];
      let reads = 0;
      const proxy = await faultyProxy(server, (request) => void (reads += Number(isDataRead(request))));
      const options = [
        "-D",
        "mapreduce.input.fileinputformat.split.maxsize=3000001",
        "-D",
        "mapreduce.job.maps=7",
      ];
      options.push("-mapper", "tr 0 x", "-numReduceTasks", "2", "--workers", "2");
      await box.howdah(...job("out", ...options));
      const paths = ["-input", remote.uri("in"), "-output", remote.uri("a/out")];
      const result = await box.howdah("streaming", ...through(proxy.url), ...paths, ...options);
      expect(result.status, result.stderr).toBe(0);
      const tree = await remote.readTree("a");
      expect(Object.keys(tree).toSorted()).toEqual(box.list("out").map((name) => `out/${name}`));
      for (const name of box.list("out"))
        expect(tree[`out/${name}`]!.toString() === box.read(`out/${name}`)).toBe(true);
      expect(reads).toBeGreaterThanOrEqual(7);
      expect(readdirSync(box.temp)).toEqual([]);
    });

    it("resumes with its finished maps and their side files, and writes every part afresh", async () => {
      const [box, remote] = [
        sandbox({ "in/1": "a\t1\n", "in/2": "b\t2\n", stuck: "" }),
        await remoteFolder({}),
      ];
      const side = "out=${mapreduce_task_output_dir#file:}; mkdir -p $out; echo $task > $out/side-$task";
      const command = [
        ...job(remote.uri("out"), "-numReduceTasks", "2", "--workers", "1"),
        ...script(box, "mapper", `echo m$task >> $BOX/ran; ${side}; cat`),
        ...script(box, "reducer", "[ $task = 1 -a -e $BOX/stuck ] && exit 1; echo r$task >> $BOX/ran; cat"),
      ];
      expect((await box.howdah(...command)).status).not.toBe(0);
      rmSync(box.path("stuck"));
      expect((await box.howdah(...command, "--resume")).stderr).toContain(
        "reused 2 of 2 map tasks of the job",
      );
      expect(linesOf(box, "ran")).toEqual(["m0", "m1", "r0", "r0", "r1"]);
      expect(asText(await remote.readTree("out"))).toEqual({
        _SUCCESS: "",
        "part-00000": "a\t1\n",
        "part-00001": "b\t2\n",
        "side-0": "0\n",
        "side-1": "1\n",
      });
    });

    it("runs a typed job, which sees no store credential", async () => {
      const source = `import { job, sum, t } from "howdah";
      export default job({ key: t.string, value: t.int, reduce: sum, map(line, { emit, settings }) {
        emit(line + JSON.stringify([settings, process.env]).includes("hush-hush"), 1);
      } });`;
      const [box, remote] = [sandbox({ "job.ts": source }), await remoteFolder({ in: "a\nb\na\n" })];
      const secret = ["-D", "fs.s3a.bucket.other.secret.key=hush-hush"];
      const result = await box.howdah(
        "run",
        "job.ts",
        "-i",
        remote.uri("in"),
        "-o",
        remote.uri("out"),
        ...secret,
      );
      expect(result.status, result.stderr).toBe(0);
      expect(asText(await remote.readTree("out"))).toEqual({
        _SUCCESS: "",
        "part-00000": "afalse\t2\nbfalse\t1\n",
      });
    });

    it("publishes the side files of the committed attempt alone", async () => {
      const script = `#!/bin/sh
      cat; side=\${mapreduce_task_output_dir#file:}/logs; mkdir -p $side
      if mkdir $1/once 2>/dev/null; then echo bad > $side/failed; exit 1; fi
      echo good > $side/$mapreduce_task_partition`;
      const [box, remote] = [
        sandbox({ "in/1": "x\n", "in/2": "x\n", "map.sh": script }),
        await remoteFolder(),
      ];
      const options = ["-D", "mapreduce.map.maxattempts=2", "-files", "map.sh", "-numReduceTasks", "0"];
      const result = await box.howdah(
        ...job(remote.uri("out"), ...options, "-mapper", `map.sh ${box.folder}`),
      );
      expect(result.status, result.stderr).toBe(0);
      expect(asText(await remote.readTree("out"))).toEqual({
        _SUCCESS: "",
        "logs/0": "good\n",
        "logs/1": "good\n",
        "part-00000": "x\t\n",
        "part-00001": "x\t\n",
      });
    });

    it("replaces an output only with --overwrite, and only once the job has succeeded", async () => {
      const old = { "out/_SUCCESS": "", "out/part-00007": "old" };
      const [box, remote] = [sandbox({ in: "x\n" }), await remoteFolder({ "a/data/notes.txt": "mine" })];
      for (const [name, content] of Object.entries(old)) await remote.write(`a/${name}`, content);
      const before = await remote.readTree("a");
      expect((await box.howdah(...job(remote.uri("a/out")))).stderr).toContain("already exists");
      expect((await box.howdah(...job(remote.uri("a/data"), "--overwrite"))).stderr).toContain(
        "holds notes.txt",
      );
      expect((await box.howdah(...job(remote.uri("a/out"), "--overwrite", "-reducer", "false"))).status).toBe(
        1,
      );
      expect(await remote.readTree("a")).toEqual(before);
      await box.howdah(...job(remote.uri("a/out"), "--overwrite", "-mapper", "cat"));
      expect(asText(await remote.readTree("a/out"))).toEqual({ _SUCCESS: "", "part-00000": "x\t\n" });
    });

    it("leaves nothing on the disk that the next run does not clear, if it is killed", async () => {
      const [box, remote] = [sandbox({ in: "x\n" }), await remoteFolder()];
      // So small a job runs its scripts from the command's own process.
      const killed = await box.howdah(...job(remote.uri("out"), "-mapper", "sh -c 'kill -9 $PPID'"));
      expect(killed.status).not.toBe(0);
      expect(readdirSync(box.temp).length).toBeGreaterThan(1);
      expect((await box.howdah(...job("out", "-mapper", "cat"))).status).toBe(0);
      expect(readdirSync(box.temp)).toEqual([]);
    });

    it("lets one of two racing jobs publish", async () => {
      const meet =
        "#!/bin/sh\ncat >/dev/null; touch $1/$2; until [ -e $1/a -a -e $1/b ]; do sleep 0.01; done; echo $2";
      const [box, remote] = [sandbox({ in: "x\n", "meet.sh": meet }), await remoteFolder()];
      const race = (name: string) =>
        box.howdah(
          ...job(remote.uri("x/out"), "-files", "meet.sh", "-mapper", `meet.sh ${box.folder} ${name}`),
        );
      const [a, b] = await Promise.all([race("a"), race("b")]);
      expect([a.status, b.status].filter((status) => status === 0)).toHaveLength(1);
      expect(asText(await remote.readTree("x"))).toEqual({
        "out/_SUCCESS": "",
        "out/part-00000": a.status === 0 ? "a\t\n" : "b\t\n",
      });
    });

    it("lets one of two racing uploads have the name", async () => {
      const [box, remote] = [sandbox({ a: "a", b: "b" }), await remoteFolder({ "d/keep": "" })];
      const waiting: (() => void)[] = [];
      const proxy = await faultyProxy(server, async (request) => {
        if (!isDataWrite(request)) return;
        await new Promise<void>(
          (resolve) => waiting.push(resolve) >= 2 && waiting.map((release) => release()),
        );
      });
      const put = (name: string) => box.howdah("fs", ...through(proxy.url), "-put", name, remote.uri("d/f"));
      const [a, b] = await Promise.all([put("a"), put("b")]);
      expect(a.stderr + b.stderr).toBe(`put: \`${remote.uri("d/f")}': File exists\n`);
      expect(asText(await remote.readTree("d"))).toEqual({ keep: "", f: a.status === 0 ? "a" : "b" });
    });

    it.for([false, true])("resumes a read whose connections are cut (cleanly: %s)", async (cleanly) => {
      const [box, remote] = [sandbox(), await remoteFolder({ big: BIG })];
      const cut = { cutResponseAt: 6_000_000, cleanly };
      const proxy = await faultyProxy(server, (request) => (isDataRead(request) ? cut : undefined));
      const result = await box.howdah("fs", ...through(proxy.url), "-get", remote.uri("big"), "big");
      expect(result.status, result.stderr).toBe(0);
      expect(readFileSync(box.path("big")).equals(BIG)).toBe(true);
      expect(proxy.faults.length).toBeGreaterThanOrEqual(3);
    });

    it("resumes a read that stalls", async () => {
      const [box, remote] = [sandbox(), await remoteFolder({ f: BIG.subarray(0, 1_000_000) })];
      const proxy = await faultyProxy(server, (request) =>
        isDataRead(request) && proxy.faults.length === 0 ? { stallsAt: 500_000 } : undefined,
      );
      // From six seconds on, the S3 library's own time-out no longer covers a response's body.
      const options = [...through(proxy.url), "-D", "howdah.store.timeout.seconds=6"];
      const { stdout } = await box.howdah("fs", ...options, "-cat", remote.uri("f"));
      expect([stdout === BIG.toString("utf8", 0, 1_000_000), proxy.faults.length]).toEqual([true, 1]);
    });

    it("fails a read that cannot go on, or whose file was replaced meanwhile", async () => {
      const [box, remote] = [sandbox(), await remoteFolder({ big: BIG })];
      const get = (url: string) =>
        box.howdah("fs", ...through(url), "-D", "howdah.store.attempts=2", "-get", remote.uri("big"), "big");
      const dying = await faultyProxy(server, (request) => {
        if (!isDataRead(request)) return undefined;
        return dying.faults.length === 0 ? { cutResponseAt: 1_000_000 } : { losesAnswer: true };
      });
      expect((await get(dying.url)).status).toBe(1);
      const replacing = await faultyProxy(server, async (request) => {
        if (replacing.faults.length > 0) await remote.write("big", Buffer.from(BIG).reverse());
        return isDataRead(request) && replacing.faults.length === 0
          ? { cutResponseAt: 1_000_000 }
          : undefined;
      });
      expect((await get(replacing.url)).stderr).toContain("changed while it was being read");
      expect(box.list()).toEqual([]);
    });

    /** Calls `change` just before the first read. */
    function changingFirst(change: () => Promise<unknown>) {
      let reads = 0;
      return faultyProxy(server, async (request) => {
        if (isDataRead(request) && ++reads === 1) await change();
        return undefined;
      });
    }

    it("fails a job whose input is replaced between two maps", async () => {
      const [box, remote] = [sandbox(), await remoteFolder({ in: "old\n".repeat(100) })];
      const proxy = await changingFirst(() => remote.write("in", "newer\n".repeat(100)));
      const options = [
        ...through(proxy.url),
        "-D",
        "mapreduce.job.maps=2",
        "--workers",
        "1",
        "-mapper",
        "cat",
      ];
      const { stderr } = await box.howdah(
        "streaming",
        "-input",
        remote.uri("in"),
        "-output",
        "out",
        ...options,
      );
      expect(stderr).toContain("changed while");
      expect(box.list()).toEqual([]);
    });

    it("copies no part of a file that was replaced after its folder was listed", async () => {
      const [box, remote] = [sandbox(), await remoteFolder({ "d/a": "a", "d/b": "short", "d/_SUCCESS": "" })];
      const proxy = await changingFirst(() => remote.write("d/b", "much longer"));
      expect((await box.howdah("fs", ...through(proxy.url), "-get", remote.uri("d"), "d")).stderr).toContain(
        "changed while",
      );
      expect(box.list("d")).toEqual(["a"]);
    });

    it("will not overwrite a folder that holds a shipped file", async () => {
      const [box, remote] = [
        sandbox({ in: "a\n" }),
        await remoteFolder({ "out/_SUCCESS": "", "out/lookup": "x" }),
      ];
      const { stderr } = await box.howdah(
        ...job(remote.uri("out"), "-files", remote.uri("out/lookup"), "--overwrite"),
      );
      expect(stderr).toContain("lookup, which the job reads");
    });

    it.for(["a read", "a job's first look"])(
      "stops at Ctrl-C, though %s is never answered",
      async (stalled) => {
        const [box, remote] = [sandbox(), await remoteFolder({ in: "a\n" })];
        const proxy = await faultyProxy(server, (request) => {
          if (stalled === "a read" && !isDataRead(request)) return undefined;
          child.kill("SIGINT");
          return new Promise(() => undefined);
        });
        const settings = [...through(proxy.url), "-D", "howdah.store.timeout.seconds=9000"];
        const args =
          stalled === "a read"
            ? ["fs", ...settings, "-get", remote.uri("in"), "in"]
            : ["streaming", ...settings, "-input", remote.uri("in"), "-output", "out"];
        const { child, done } = box.start(process.execPath, [CLI, ...args]);
        expect([(await done).status, box.list()]).toEqual([130, []]);
      },
    );

    it("stores all of an upload that is cut once, and none of one that is always cut", async () => {
      const [box, remote] = [
        sandbox({ big: BIG, small: BIG.subarray(0, 3_000_000) }),
        await remoteFolder({ "d/keep": "" }),
      ];
      for (const [name, command] of [
        ["big", "distcp"],
        ["small", "fs"],
      ] as const) {
        const proxy = await faultyProxy(server, (request) =>
          isDataWrite(request) && proxy.faults.length === 0 ? { cutRequestAt: 2_000_000 } : undefined,
        );
        const words = [command, ...through(proxy.url), ...(command === "fs" ? ["-put"] : [])];
        const result = await box.howdah(...words, name, remote.uri("d"));
        expect([result.status, proxy.faults.length], result.stderr).toEqual([0, 1]);
        expect((await remote.read(`d/${name}`)).equals(readFileSync(box.path(name)))).toBe(true);
      }
      const broken = await faultyProxy(server, (request) =>
        isDataWrite(request) ? { cutRequestAt: 2_000_000 } : undefined,
      );
      const options = [...through(broken.url), "-D", "howdah.store.attempts=2"];
      expect((await box.howdah("fs", ...options, "-put", "big", remote.uri("d/lost"))).status).toBe(1);
      expect(Object.keys(await remote.readTree("d")).toSorted()).toEqual(["big", "keep", "small"]);
    });

    it("commits a job although the first answer to every change is lost", async () => {
      const [box, remote] = [sandbox({ in: "x\n" }), await remoteFolder()];
      const seen = new Set<string>();
      const proxy = await faultyProxy(server, ({ method, url }) =>
        method === "GET" || method === "HEAD" || seen.size === seen.add(method! + url!).size
          ? undefined
          : { losesAnswer: true },
      );
      const result = await box.howdah(...job(remote.uri("x/out"), ...through(proxy.url), "-mapper", "cat"));
      expect(result.status, result.stderr).toBe(0);
      expect(asText(await remote.readTree("x"))).toEqual({ "out/_SUCCESS": "", "out/part-00000": "x\t\n" });
      expect(proxy.faults.length).toBeGreaterThan(4);
    });

    it("is not written to by a trial run", async () => {
      const [box, remote] = [sandbox({ f: "new" }), await remoteFolder({ "d/f": "old" })];
      await box.howdah("hadoop", "fs", "-rm", "-r", remote.uri("d"));
      await box.howdah("hadoop", "distcp", "-overwrite", `file://${box.path("f")}`, remote.uri("d"));
      expect(asText(await remote.readTree("d"))).toEqual({ f: "old" });
      await box.howdah(
        "hadoop",
        "--cluster",
        "distcp",
        "-overwrite",
        `file://${box.path("f")}`,
        remote.uri("d"),
      );
      expect(asText(await remote.readTree("d"))).toEqual({ f: "new" });
    });

    it("keeps credentials from scripts, messages and its own files", async () => {
      const [box, remote] = [sandbox({ in: "x\n" }), await remoteFolder()];
      const secrets = [
        "-D",
        "fs.s3a.bucket.other.secret.key=hush-hush",
        "-D",
        "howdah.hdfs.other.token=hush-hush",
      ];
      const args = job(remote.uri("out"), ...secrets, "-mapper", "sh -c 'env; env >&2'");
      const { stderr } = await box.start(process.execPath, [CLI, ...args], { env: { LEFT_ALONE: "yes" } })
        .done;
      const output = (await remote.read("out/part-00000")).toString();
      const kept = readdirSync(box.home, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"));
      expect(output).toContain("LEFT_ALONE=yes");
      expect([output, stderr, ...kept].join()).not.toMatch(/hush-hush|howdah-test-secret/);
    });
  },
);
