import { usageError } from "../base/errors.ts";
import { MIB, parseSize } from "../base/units.ts";
import type { OptionTable, Options } from "../hadoop/options.ts";
import type { Resources } from "../runners/local/runner.ts";

const MAX_WORKERS = 1024;

/** Howdah's own flags, which every kind of job takes. */
export const JOB_FLAGS = {
  "--runner": { value: "local", help: "Where the job runs" },
  "--workers": { value: "N", help: "Tasks to run at once (default: the usable cores)" },
  "--memory": {
    value: "SIZE",
    help: "Limit for all of Howdah's processes, as in 400m or 2g (default: half of memory)",
  },
  "--overwrite": { help: "Replace an earlier job's output once this one has succeeded" },
  "--quiet": { help: "Print only errors" },
  "--json": { help: "Print the outcome as JSON on stdout" },
} as const satisfies OptionTable<string>;

export function readResources(options: Options<keyof typeof JOB_FLAGS>): Resources {
  const [runner, workers, memory] = (["--runner", "--workers", "--memory"] as const).map((name) =>
    options.all(name).at(-1),
  );
  if (runner !== undefined && runner !== "local")
    throw usageError(`--runner is "${runner}", but the only runner is local.`);
  if (workers !== undefined && !(/^[1-9]\d*$/.test(workers) && Number(workers) <= MAX_WORKERS)) {
    throw usageError(`--workers is "${workers}", but must be a whole number from 1 to ${MAX_WORKERS}.`);
  }
  const memoryBytes = memory === undefined ? undefined : (parseSize(memory) ?? 0);
  if (memoryBytes !== undefined && memoryBytes < MIB) {
    throw usageError(`--memory is "${memory}", but must be a size with its unit, such as 400m or 2g.`);
  }
  return { workers: workers === undefined ? undefined : Number(workers), memoryBytes };
}
