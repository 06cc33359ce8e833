// `mapred job` and `yarn application`, answered from the history of local jobs.
import { setTimeout } from "node:timers/promises";
import { COUNTER, type CounterName, FAILED_TASKS } from "../base/counters.ts";
import { jobError, usageError } from "../base/errors.ts";
import { writeStdout } from "../base/stdio.ts";
import { hadoopUser } from "../config/home.ts";
import type { JobRecord } from "../history/format.ts";
import { findJob, listJobs, readView, requestKill } from "../history/registry.ts";
import { splitGenericOptions } from "./configure.ts";
import { describeCounters } from "./job-log.ts";

const KILL_WAIT_MS = 30_000;
const APPLICATION_USAGE =
  "application takes -list [-appStates STATES] [-appTypes TYPES], -status ID or -kill ID.";

const print = (...lines: string[]): void => writeStdout(`${lines.join("\n")}\n`);
const row = (cells: readonly (string | number)[]): string =>
  cells.map((cell) => String(cell).padStart(20)).join("\t");
const nameOf = ({ name }: JobRecord): string => name.replace(/\p{Cc}/gu, " ");
/** To Hadoop, a flow is only its steps. */
const hadoopJobs = (): JobRecord[] => listJobs().filter(({ type }) => type !== "flow");

async function kill(job: JobRecord): Promise<void> {
  requestKill(job);
  const deadlineMs = Date.now() + KILL_WAIT_MS;
  while (findJob(job.jobId)?.state === "RUNNING") {
    if (Date.now() > deadlineMs)
      throw jobError(`${job.jobId} was asked to stop, but has not yet.`, `Its process is ${job.pid}.`);
    await setTimeout(50);
  }
}

/** Hadoop's own counters are asked for by a Java class and a constant, not by what the log shows. */
function counterNamed(group: string, name: string): CounterName {
  if (!group.startsWith("org.apache.hadoop.")) return [group, name];
  const constants = new Map<string, CounterName>([
    ["TOTAL_LAUNCHED_MAPS", COUNTER.launchedMaps],
    ["TOTAL_LAUNCHED_REDUCES", COUNTER.launchedReduces],
    ["NUM_FAILED_MAPS", FAILED_TASKS.map],
    ["NUM_FAILED_REDUCES", FAILED_TASKS.reduce],
    ...Object.values(COUNTER)
      .filter(([own]) => own !== COUNTER.launchedMaps[0])
      .map((counter) => [counter[1].toUpperCase().replaceAll(" ", "_"), counter] as const),
  ]);
  const counter = constants.get(name);
  if (counter) return counter;
  throw usageError(`Howdah does not count ${name}.`, `It has: ${[...constants.keys()].join(", ")}.`);
}

export async function runJobCommand(args: readonly string[]): Promise<number> {
  const [, [action, id, ...operands]] = splitGenericOptions(args);
  if (action === "-list") {
    const jobs = hadoopJobs().filter(({ state }) => id === "all" || state === "RUNNING");
    print(
      `Total jobs:${jobs.length}`,
      row(["JobId", "JobName", "State", "StartTime", "UserName", "Queue", "Priority"]),
      ...jobs.map((job) =>
        row([job.jobId, nameOf(job), job.state, job.startedMs, hadoopUser(), "default", "DEFAULT"]),
      ),
    );
    return 0;
  }
  const isKnown = action === "-counter" ? operands.length === 2 : action === "-status" || action === "-kill";
  if (!isKnown || id === undefined)
    throw usageError("job takes -list [all], -status JOB_ID, -counter JOB_ID GROUP NAME or -kill JOB_ID.");
  const job = findJob(id);
  if (!job) {
    print(`Could not find job ${id}`);
    return 255;
  }
  if (action === "-counter") {
    print(String(readView(job).counters.get(counterNamed(operands[0]!, operands[1]!))));
    return 0;
  }
  if (action === "-status") {
    print(
      "",
      `Job: ${id}`,
      `Number of maps: ${job.tasks.map}`,
      `Number of reduces: ${job.tasks.reduce}`,
      `map() completion: ${job.progress.map.toFixed(2).replace(/0$/, "")}`,
      `reduce() completion: ${job.progress.reduce.toFixed(2).replace(/0$/, "")}`,
      `Job state: ${job.state}`,
      `reason for failure: ${job.failure ?? ""}`,
      job.state === "SUCCEEDED" ? describeCounters(readView(job).counters.list()) : "Counters not available.",
    );
    return 0;
  }
  if (job.state === "RUNNING") await kill(job);
  const state = findJob(id)?.state;
  if (state === "KILLED")
    print(job.state === "RUNNING" ? `Killed job ${id}` : `The job ${id} has already been killed.`);
  else
    print(
      `Could not kill the job ${id}, as it has already ${state === "SUCCEEDED" ? "succeeded" : "failed"}.`,
    );
  return state === "KILLED" && job.state === "RUNNING" ? 0 : 255;
}

function asApplication(job: JobRecord): Record<string, string> {
  return {
    "Application-Id": job.jobId.replace("job", "application"),
    "Application-Name": nameOf(job),
    "Application-Type": "MAPREDUCE",
    User: hadoopUser(),
    Queue: "default",
    State: job.state === "SUCCEEDED" ? "FINISHED" : job.state,
    "Final-State": job.state === "RUNNING" ? "UNDEFINED" : job.state,
    Progress: `${Math.round(50 * (job.progress.map + (job.tasks.reduce > 0 ? job.progress.reduce : job.progress.map)))}%`,
    "Tracking-URL": "N/A",
  };
}

/** A list that passed over a filter could be a list of jobs to kill, so an unknown one is refused. */
function filtersIn(args: readonly string[]): Map<string, string[]> {
  const filters = new Map<string, string[]>();
  let values: string[] | undefined;
  for (const word of args) {
    const [, name] = /^--?app(States|Types)$/.exec(word) ?? [];
    if (name) filters.set(name, (values = []));
    else if (values && !word.startsWith("-")) values.push(...(word.toUpperCase().match(/[^\s,]+/g) ?? []));
    else throw usageError(APPLICATION_USAGE);
  }
  return filters;
}

function listApplications(args: readonly string[]): void {
  const filters = filtersIn(args);
  const states = filters.get("States") ?? ["SUBMITTED", "ACCEPTED", "RUNNING"];
  const types = filters.get("Types") ?? [];
  const found = (types.length === 0 || types.includes("MAPREDUCE") ? hadoopJobs() : [])
    .map(asApplication)
    .filter(({ State }) => states.includes("ALL") || states.includes(State!));
  print(
    `Total number of applications (application-types: [${types.join(", ")}], states: [${states.join(", ")}] and tags: []):${found.length}`,
    row([
      "Application-Id",
      "Application-Name",
      "Application-Type",
      "User",
      "Queue",
      "State",
      "Final-State",
      "Progress",
      "Tracking-URL",
    ]),
    ...found.map((application) => row(Object.values(application))),
  );
}

export async function runApplicationCommand(args: readonly string[]): Promise<number> {
  const [, words] = splitGenericOptions(args);
  if (words.includes("-list")) {
    listApplications(words.filter((word) => word !== "-list"));
    return 0;
  }
  const [action, ...ids] = words;
  if ((action !== "-status" && action !== "-kill") || ids.length === 0) throw usageError(APPLICATION_USAGE);
  let status = 0;
  for (const id of ids) {
    const job = findJob(id.replace(/^application/, "job"));
    if (!job) {
      print(`Application with id '${id}' doesn't exist in RM.`);
      status = 255;
    } else if (action === "-status") {
      const times = { "Start-Time": job.startedMs, "Finish-Time": job.finishedMs ?? 0 };
      const facts = Object.entries({ ...asApplication(job), ...times, Diagnostics: job.failure ?? "" });
      print("Application Report : ", ...facts.map(([name, value]) => `\t${name} : ${value}`));
    } else if (job.state === "RUNNING") {
      print(`Killing application ${id}`);
      await kill(job);
    } else print(`Application ${id} has already finished `);
  }
  return status;
}
