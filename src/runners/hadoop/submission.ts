// The command line that gives a job to Hadoop.
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { usageError } from "../../base/errors.ts";
import { propertiesAsXml } from "../../config/xml.ts";
import { Secrets } from "../../history/secrets.ts";
import type { Plan } from "../../plan/plan.ts";
import type { Location } from "../../storage/storage.ts";
import type { Cluster } from "./cluster.ts";

/** Those that mean something only on this machine, or that reach Hadoop as options or shipped files. */
const NOT_PASSED_ON = new RegExp(
  String.raw`^(howdah\.|tmp(files|archives|jars)$|stream\.(inputreader|lazy\.output)$|` +
    String.raw`mapred\.((in|out)put\.format|partitioner)\.class$|mapreduce\.(cluster\.local\.dir|job\.cache\.(files|archives)|` +
    String.raw`(map|reduce)\.debug\.script|input\.linerecordreader\.line\.maxlength)$)`,
);

export type Properties = Readonly<Record<string, string | number | boolean | undefined>>;

/** One kind of job's part of the command, and what must be on the cluster before it runs. */
export interface Submission {
  /** Used unless the user or a site file sets them. */
  readonly defaults?: Properties;
  /** These outrank the user's. One that is undefined is not passed on. */
  readonly properties: Properties;
  /** URIs for the generic options of those names. */
  readonly jars?: readonly string[];
  readonly files?: readonly string[];
  readonly archives: readonly string[];
  /** Streaming's own options, but for -output. */
  readonly options: readonly string[];
  /** The files and folders that tasks read. */
  readonly inputs: readonly Location[];
  stage?(): Promise<void>;
}

export interface CommandRequest {
  readonly cluster: Cluster;
  readonly plan: Plan;
  readonly submission: Submission;
  /** What Howdah's own flags set. */
  readonly flagged: Properties;
  readonly output: Location;
  /** Where failed attempts leave the end of their stderr. */
  readonly logs: Location;
  readonly localFolder: string;
}

export interface HadoopCommand {
  /** The options that any of the client's commands needs to reach the same cluster. */
  readonly generic: readonly string[];
  readonly args: readonly string[];
}

export function buildCommand(request: CommandRequest): HadoopCommand {
  const { cluster, plan, submission, localFolder } = request;
  const given = plan.settings.filter(
    ({ name, source = "" }) =>
      !NOT_PASSED_ON.test(name) && !cluster.siteFiles.includes(resolve(source.replace(/, final$/, ""))),
  );
  const defaults = Object.entries(submission.defaults ?? {}).filter(([name]) => !cluster.site.get(name));
  const properties = Object.entries({
    ...Object.fromEntries(defaults),
    ...Object.fromEntries(given.map(({ name, value }) => [name, value])),
    ...request.flagged,
    ...submission.properties,
    "mapreduce.job.name": plan.name,
    "mapreduce.job.reduces": plan.reduce?.shuffle.partitions ?? 0,
    "mapred.output.committer.class": "howdah.LogKeepingCommitter",
    "howdah.task.logs": request.logs,
    // The default algorithm can leave part of a failed attempt's files in the output.
    "mapreduce.fileoutputcommitter.algorithm.version": 1,
    "mapreduce.fileoutputcommitter.marksuccessfuljobs": false,
  } as Properties).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)] as const]));

  const [unfit] = properties.find(([, value]) => !fitsXml(value)) ?? [];
  if (unfit !== undefined) {
    throw usageError(
      `${unfit} holds a control character, which Hadoop cannot put in a job's XML.`,
      "Give it to the scripts with -cmdenv, and have them cut their own fields at it.",
    );
  }

  // Anyone on this machine can read a command line.
  const secrets = properties.filter(holdsSecret);
  const secretsFile = join(localFolder, "secrets.xml");
  if (secrets.length > 0) writeFileSync(secretsFile, propertiesAsXml(secrets), { mode: 0o600 });
  const generic = [
    ...(secrets.length > 0 ? ["-conf", secretsFile] : []),
    ...properties.flatMap((property) => (holdsSecret(property) ? [] : ["-D", property.join("=")])),
  ];
  const listed = (option: string, uris: readonly string[] = []): string[] =>
    uris.length > 0 ? [option, uris.join(",")] : [];
  const args = [
    "jar",
    cluster.client.streamingJar,
    ...generic,
    ...listed("-libjars", [fileUri(join(import.meta.dirname, "howdah.jar")), ...(submission.jars ?? [])]),
    ...listed("-files", submission.files),
    ...listed("-archives", submission.archives),
    ...submission.options,
    "-output",
    request.output,
  ];
  return { generic, args };
}

export function fitsXml(value: string): boolean {
  return !/[^\t\n\r -\u{10ffff}]/u.test(value);
}

function holdsSecret([name, value]: readonly [string, string]): boolean {
  return new Secrets().inValue(name, value) !== value;
}

/** As Java's URI class wants it, with no comma to part a list. */
export function encodeLocation(location: Location): string {
  return location.replace(/^([^/]*(?:\/\/[^/]*)?)(.*)$/s, (_, root: string, path: string) =>
    root.concat(path.split("/").map(encodeURIComponent).join("/")),
  );
}

export function fileUri(path: string): string {
  return encodeLocation(`file:${path}`);
}
