import { expect, test, vi } from "vitest";
import { CLI, sandbox } from "../support/sandbox.ts";
import { runScript, startScript } from "./script.ts";

test("a tutorial's driver script runs unchanged, and leaves the disk alone", async () => {
  const box = sandbox({ "input/a.txt": "b\na\nb\n" });
  const result = await runScript(
    box,
    `set -e
    hdfs dfsadmin -safemode wait
    hdfs dfs -mkdir /user /user/ann
    hadoop fs -put input input
    yarn jar $HADOOP_HOME/share/hadoop/tools/lib/hadoop-streaming-*.jar -input input -output hdfs://nn:8020/out -mapper cat -reducer uniq
    test -f $HADOOP_HOME/contrib/streaming/hadoop-*streaming*.jar
    $HADOOP_HOME/bin/hadoop fs -ls /out | cut -c1,11-41,58-
    hadoop fs -cat 'hdfs:///out/part-*'`,
  );
  expect(result).toMatchObject({ status: 0 });
  expect(result.stdout).toMatch(
    /^Safe mode is OFF\n.*\n- {3}1 ann supergroup +0 .*\/out\/_SUCCESS\n.*\/out\/part-00000\na\t\nb\t\n$/,
  );
  expect(box.list()).toEqual(["input"]);
});

test.each([
  ["REAL/bin/hadoop version", 1, "run.sh, line 2"],
  ['export HADOOP_HOME="REAL"; $HADOOP_HOME/bin/hadoop version', 1, "run.sh, line 2"],
  ["REAL/own/bin/hadoop version", 0, /^$/],
  ["REAL/gone/bin/hdfs version", 127, "which is not installed"],
  ["${HADOOP_HOME:-REAL}/bin/hadoop version # not REAL/bin/hadoop", 0, /^$/],
  ['[ -z "$HADOOP_HOME" ] && HADOOP_HOME=REAL; "$HADOOP_HOME"/bin/hadoop version', 0, /^$/],
])("a trial run of %s does not start the real Hadoop", async (line, wanted, told) => {
  const box = sandbox({});
  box.write("real/bin/hadoop", "#!/bin/sh\ntouch reached\n", 0o755);
  box.write("real/own/bin/hadoop", `#!/bin/sh\nexec node '${CLI}' hadoop "$@"\n`, 0o755);
  box.write("run.sh", `set -e\n${line.replaceAll("REAL", box.path("real"))}\n`);
  const { status, stderr } = await box.howdah("exec", "--", "sh", "run.sh");
  expect([status, stderr, box.exists("reached")]).toEqual([wanted, expect.stringMatching(told), false]);
});

test("what a task puts under the output is published with the job, or not at all", async () => {
  const box = sandbox({
    in: "x\n",
    "put.sh": 'hadoop fs -put - /out/side/file && hadoop fs -ls -C "/out/s*/*" && exit $1',
  });
  const job =
    "hadoop streaming -D mapreduce.map.maxattempts=1 -input file://$PWD/in -output /out -files put.sh -reducer NONE";
  const { stdout } = await runScript(
    box,
    `${job} -mapper 'sh put.sh 3'; hadoop fs -ls -C /
    ${job} -mapper 'sh put.sh 0'; hadoop fs -cat /out/side/file /out/part-00000`,
  );
  expect(stdout).toBe("/tmp\n/user\nx\n/out/side/file\t\n");
});

test("--trace shows every command, even a silenced one, and names the failures passed over", async () => {
  const script =
    "hadoop fs -rm gone 2>/dev/null; hdfs dfs -test -e gone; mapred version; hadoop fs -cat last";
  const { stderr, status, stdout } = await runScript(sandbox(), script, ["--trace"]);
  expect(status).toBe(1);
  expect(stdout).toMatch(/^Hadoop 3\.4\.2\n/);
  expect(stderr.match(/^trace: exit \d in .+: .+$/gm)).toHaveLength(4);
  expect(stderr).toMatch(
    /1 Hadoop command failed while the script went on:\n {2}exit 1: hadoop fs -rm gone\n$/,
  );
});

test("a running job can be listed and killed by its id", async () => {
  const box = sandbox({ in: "x\n" });
  const job = startScript(box, "exec hadoop streaming -input in -output out -mapper 'sleep 100'", [
    "--standalone",
  ]);
  const id = await vi.waitFor(() => /Running job: (\S+)/.exec(job.output.stderr)![1]!, 30_000);
  const application = id.replace("job", "application");
  const { stdout } = await runScript(
    box,
    `mapred job -list; yarn application -kill ${application}; mapred job -status ${id}; mapred job -kill ../x; echo $?`,
  );
  expect(stdout).toMatch(
    new RegExp(
      `^Total jobs:1\n.*\n *${id}\t.*RUNNING[^]*Job state: KILLED[^]*Could not find job ../x\n255\n$`,
    ),
  );
  expect((await job.done).status).not.toBe(0);
  expect(box.list()).toEqual(["in"]);
});

test("a driver reads a job's counters", async () => {
  const box = sandbox({ in: "x\ny\n", map: "cat; echo 'reporter:counter:Graph,Nodes left,7' >&2\n" });
  const { stdout, stderr } = await runScript(
    box,
    `id=$(hadoop streaming -input in -output out -mapper 'sh map' 2>&1 | sed -n 's/.*Running job: //p')
    mapred job -counter $id Graph 'Nodes left'
    mapred job -counter $id Graph Unused
    mapred job -counter $id org.apache.hadoop.mapreduce.TaskCounter MAP_INPUT_RECORDS
    mapred job -counter $id org.apache.hadoop.mapreduce.TaskCounter CPU_MILLISECONDS`,
    ["--standalone"],
  );
  expect(stdout).toBe("7\n0\n2\n");
  expect(stderr).toContain("does not count CPU_MILLISECONDS");
});

test("a job runs where HOWDAH_HOME cannot be written", async () => {
  const box = sandbox({ in: "x\n" });
  const env = { HOWDAH_HOME: box.path("in/home") };
  const result = await runScript(
    box,
    "hadoop streaming -input in -output out -mapper cat",
    ["--standalone"],
    env,
  );
  expect(result).toMatchObject({ status: 0 });
  expect(box.read("out/part-00000")).toBe("x\t\n");
});

test("Java programs are refused", async () => {
  const box = sandbox({ "Count.class": "" });
  const { stderr, stdout } = await runScript(
    box,
    `python3 -m zipfile -c own.jar Count.class
    hadoop jar own.jar -input a -output b; echo $?; hadoop jar examples.jar wordcount a b; echo $?`,
  );
  expect(stdout).toBe("1\n1\n");
  expect(stderr.match(/is a jar of Java code/g)).toHaveLength(2);
});

test("hadoop-home writes a working folder, but not over other files", async () => {
  const box = sandbox({ "real/bin/hadoop": "mine" });
  expect((await box.howdah("hadoop-home", "real")).status).toBe(1);
  expect(box.read("real/bin/hadoop")).toBe("mine");
  await box.howdah("hadoop-home", "it's new", "--standalone");
  expect(
    (await box.start(box.path("it's new/bin/hdfs"), ["dfs", "-cat", "real/bin/hadoop"]).done).stdout,
  ).toBe("mine");
});

test("exec gives the shell's status for a missing program", async () => {
  expect((await sandbox().start(process.execPath, [CLI, "exec", "./absent.sh"]).done).status).toBe(127);
});

test("--trace masks the secrets that the history masks", async () => {
  const script = `hadoop streaming -cmdenv DB_PASS=first1 -mapper 'load --password second2 db://me:third3@host' 2>/dev/null`;
  const { stderr } = await runScript(sandbox(), script, ["--trace"]);
  expect(stderr).toContain("DB_PASS=<hidden:DB_PASS>");
  expect(stderr).not.toMatch(/first1|second2|third3/);
});

test("the next job clears what a killed command left", async () => {
  const box = sandbox({ in: "x\n" });
  await runScript(box, "kill -9 $PPID");
  expect(box.list("../tmp")).toHaveLength(1);
  expect(await box.howdah("streaming", "-input", "in", "-output", "out")).toMatchObject({ status: 0 });
  expect(box.list("../tmp")).toEqual([]);
});

test("a home with a space in it serves an unquoted $HADOOP_HOME, and a child with a bare environment", async () => {
  const box = sandbox({ a: "a\n" });
  const script = `$HADOOP_HOME/bin/hadoop fs -put a /a && env -i HOME="$HOME" PATH="$PATH" hadoop fs -cat /a`;
  const env = { HOME: box.path("ann"), HOWDAH_HOME: box.path("Application Support") };
  expect(await runScript(box, script, [], env)).toMatchObject({ status: 0, stdout: "a\n" });
});

test("a running job is not listed under another type, and its staged output is not listed at all", async () => {
  const { stdout } = await runScript(
    sandbox({ in: "a\n" }),
    `hadoop fs -mkdir -p /w/done; hadoop fs -put in /in; mkfifo gate
    mapred streaming -input /in -output /w/out -mapper "cat $PWD/gate" &
    exec 3> gate
    for types in SPARK spark,mapreduce; do yarn application -list -appTypes $types | grep -c application_; done
    yarn application -list -appTags nightly || echo refused
    hadoop fs -ls -C /w; hadoop fs -ls -C -d '/w/*'
    exec 3>&-; wait`,
  );
  expect(stdout).toBe("0\n1\nrefused\n/w/done\n/w/done\n");
});
