// `yarn logs`, answered from the history of local jobs.
import { usageError } from "../base/errors.ts";
import { writeStderr } from "../base/stdio.ts";
import { parseOptions } from "../hadoop/options.ts";
import { run as printLogs } from "./logs.ts";

/** A task has one log here, and the history has one owner, so only the id counts. */
const OPTIONS = {
  "-applicationId": { value: "ID" },
  "-appOwner": { value: "NAME" },
  "-log_files": { value: "NAME", greedy: true },
} as const;

export async function runYarnLogs(args: readonly string[]): Promise<number> {
  const options = await parseOptions(args, OPTIONS, (text) => writeStderr(`${text}\n`));
  const id = options.first("-applicationId");
  if (id === undefined)
    throw usageError("logs needs -applicationId ID.", "yarn application -list -appStates ALL lists the ids.");
  return printLogs([id]);
}
