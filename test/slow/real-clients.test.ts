// mrjob and Luigi, as PyPI has them, drive the stand-in as they would a cluster.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { runScript } from "../standin/script.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";

const VENV = join(ROOT, ".cache/real-clients");
// mrjob imports distutils, which setuptools has provided since Python 3.12, and pipes, which 3.13 dropped.
// Luigi 3.8.1 lacks its own mrrunner module, so it cannot run a Hadoop job.
const PACKAGES = [
  "mrjob==0.7.4",
  "luigi==3.6.0",
  "setuptools<81",
  "standard-pipes; python_version >= '3.13'",
];
const ENV = { PATH: join(VENV, "bin") + delimiter + process.env.PATH };
const TEXT = "the cat\nthe dog\nthe cat\n";

beforeAll(() => {
  if (!existsSync(join(VENV, "bin/pip"))) execFileSync("python3", ["-m", "venv", VENV]);
  execFileSync(join(VENV, "bin/pip"), ["install", "--quiet", ...PACKAGES], { stdio: "pipe" });
}, 600_000);

const MRJOB = `
from mrjob.job import MRJob
from mrjob.step import MRStep

class Ranking(MRJob):
    SORT_VALUES = True

    def steps(self):
        return [MRStep(mapper=self.words, combiner=self.add, reducer=self.total), MRStep(reducer=self.rank)]

    def words(self, _, line):
        if line == "bad":
            raise ValueError("a bad line")
        for word in line.split():
            self.increment_counter("text", "words")
            yield word, 1

    def add(self, word, counts):
        yield word, sum(counts)

    def total(self, word, counts):
        yield "all", [sum(counts), word]

    def rank(self, _, pairs):
        yield "ranking", [word for _, word in pairs]

if __name__ == "__main__":
    Ranking.run()
`;

test("mrjob runs two steps, with a combiner, sorted values and counters", async () => {
  const box = sandbox({ "ranking.py": MRJOB, "in.txt": TEXT });
  const result = await runScript(box, "python ranking.py --no-conf -r hadoop in.txt", [], ENV);
  expect(result).toMatchObject({ status: 0, stdout: '"ranking"\t["dog", "cat", "the"]\n' });
  expect(result.stderr).toMatch(/\ttext\n\t\twords=6\n/);
});

test("mrjob reports a task's own error", async () => {
  const box = sandbox({ "ranking.py": MRJOB, "in.txt": "bad\n" });
  const { status, stderr } = await runScript(box, "python ranking.py --no-conf -r hadoop in.txt", [], ENV);
  expect(status).toBe(1);
  expect(stderr).toMatch(/Probable cause of failure:[^]*ValueError: a bad line/);
});

const LUIGI = `
import luigi
from luigi.contrib.hadoop import JobTask
from luigi.contrib.hdfs import HdfsTarget

class Text(luigi.Task):
    def output(self):
        return HdfsTarget("/data/text")

    def run(self):
        with self.output().open("w") as out:
            out.write(${JSON.stringify(TEXT)})

class Count(JobTask):
    n_reduce_tasks = 2

    def requires(self):
        return Text()

    def output(self):
        return HdfsTarget("/data/counts")

    def mapper(self, line):
        for word in line.split():
            self.incr_counter("text", "words", 1)
            yield word, 1

    def reducer(self, word, counts):
        yield word, sum(counts)

class Top(JobTask):
    n_reduce_tasks = 1

    def requires(self):
        return Count()

    def output(self):
        return HdfsTarget("/data/top")

    def mapper(self, line):
        word, count = line.split()
        yield "top", (int(count), word)

    def reducer(self, key, pairs):
        yield key, max(pairs)[1]
`;

test("Luigi runs a chain of jobs, with counters, and skips what is done", async () => {
  const box = sandbox({ "flow.py": LUIGI });
  const luigi = "PYTHONPATH=. luigi --module flow Top --local-scheduler";
  const result = await runScript(
    box,
    `printf '[hadoop]\\nstreaming-jar=%s\\n' "$HADOOP_STREAMING_JAR" > luigi.cfg
    ${luigi} && ${luigi} && hadoop fs -cat '/data/top/part-*'`,
    [],
    ENV,
  );
  expect(result).toMatchObject({ status: 0, stdout: "top\tthe\n" });
  expect(result.stderr).toContain("words=6");
  expect(result.stderr).toMatch(/3 ran successfully[^]*Did not run any tasks/);
});
