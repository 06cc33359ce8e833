import { copyFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { rangesOf } from "../../formats/split.ts";
import { QUICK_COUNT_BYTES } from "../../job/engine/bad-records.ts";
import type { TypedSpec, TypedSplit } from "../../job/spec.ts";
import type { Plan } from "../../plan/plan.ts";
import { childOf } from "../../storage/location.ts";
import type { Location } from "../../storage/storage.ts";
import { JOB_FILE, type NodeJob, REDIRECTIONS, type SplitNote } from "./node/wire.ts";
import type { NodeRuntime } from "./node-runtime.ts";
import type { Staging } from "./staging.ts";
import { inputOption } from "./streaming-inputs.ts";
import { type Properties, type Submission, encodeLocation, fitsXml } from "./submission.ts";
import { START, UNPACKED, packTaskFolder } from "./task-folder.ts";
import { writeText } from "./transfer.ts";

const PROGRAM = "task.cjs";
const FORMATS =
  "-io rawbytes -inputformat howdah.RangeInputFormat -outputformat howdah.NamedFilesOutputFormat";

/** Whatever the user or the site has set, Hadoop must move the parcels untouched and lose none. */
const WIRE: Properties = {
  "mapreduce.partition.binarypartitioner.left.offset": 0,
  "mapreduce.partition.binarypartitioner.right.offset": 3,
  "mapreduce.map.failures.maxpercent": 0,
  "mapreduce.reduce.failures.maxpercent": 0,
  "stream.non.zero.exit.is.failure": true,
  "stream.stderr.reporter.prefix": undefined,
  "stream.jobconf.truncate.limit": 20_000,
  "mapreduce.job.output.key.comparator.class": undefined,
  "mapreduce.job.output.group.comparator.class": undefined,
  "mapred.combiner.class": undefined,
  "mapreduce.map.skip.maxrecords": undefined,
  "mapreduce.reduce.skip.maxgroups": undefined,
  // These size the task's own sort, in Node.
  "mapreduce.task.io.sort.mb": undefined,
  "mapreduce.map.sort.spill.percent": undefined,
};

export interface TypedSubmissionRequest {
  readonly plan: Plan;
  readonly program: TypedSpec;
  readonly staging: Staging;
  /** This job's own folders, on the cluster and on this machine. */
  readonly jobFolder: Location;
  readonly localFolder: string;
  readonly node: NodeRuntime;
}

/** A typed job goes as a Streaming job whose mapper and reducer are Howdah's task program. */
export async function typedSubmission(request: TypedSubmissionRequest): Promise<Submission> {
  const { plan, program, staging, localFolder, node } = request;
  const { bundle } = program;
  const job: NodeJob = {
    jobId: plan.jobId,
    program: { ...program, bundle: { ...bundle, path: basename(bundle.path) } },
    shuffle: plan.reduce?.shuffle,
  };
  const archives = await packTaskFolder({
    localFolder,
    shipped: plan.shipped,
    environment: {},
    launch: `${node.check}\nexec ${node.command} ${UNPACKED}/${PROGRAM} "$1" ${REDIRECTIONS}`,
    addFiles(folder) {
      copyFileSync(join(import.meta.dirname, PROGRAM), join(folder, PROGRAM));
      copyFileSync(bundle.path, join(folder, job.program.bundle.path));
      writeFileSync(join(folder, JOB_FILE), JSON.stringify(job));
    },
  });
  const manifest = childOf(request.jobFolder, "splits");
  const onlyInJobFile = plan.settings
    .filter(({ value }) => !fitsXml(value))
    .map(({ name }) => [name, undefined] as const);
  const reducing = [
    "-reducer",
    `${START} reduce`,
    "-partitioner",
    "org.apache.hadoop.mapred.lib.BinaryPartitioner",
  ];
  return {
    // Node's memory counts against the container too.
    defaults: { "mapreduce.job.heap.memory-mb.ratio": 0.4 },
    properties: {
      ...Object.fromEntries(onlyInJobFile),
      ...WIRE,
      "howdah.count.lines.within": program.skipBad > 0 ? QUICK_COUNT_BYTES : undefined,
    },
    files: node.files,
    archives,
    options: [
      ...FORMATS.split(" "),
      "-mapper",
      `${START} map`,
      ...(plan.reduce ? reducing : []),
      ...inputOption(manifest),
    ],
    inputs: plan.map.splits.flatMap(rangesOf).map(({ file }) => file),
    async stage() {
      await node.upload(staging.folder);
      await writeText(manifest, manifestOf(plan, staging));
    },
  };
}

/** In the form that java/howdah/RangeInputFormat.java reads. */
function manifestOf({ map }: Plan, staging: Staging): string {
  const line = (range: readonly string[], note: SplitNote): string =>
    `${[...range, JSON.stringify(note)].join("\t")}\n`;
  const lines = map.splits.map(({ task, ...split }) => {
    const ranges = rangesOf(split);
    const lists = [
      ranges.map(({ start }) => start),
      ranges.map(({ length }) => length),
      ranges.map(({ file }) => encodeLocation(staging.placeOf(file))),
    ];
    return line(
      lists.map((list) => list.join(" ")),
      { task, split: split as TypedSplit },
    );
  });
  return `howdah-splits 1\n${lines.join("") || line(["0", "0", ""], { task: 0 })}`;
}
