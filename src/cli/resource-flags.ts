import { usageError } from "../base/errors.ts";
import { MIB, parseSize } from "../base/units.ts";
import type { OptionTable, Options } from "../hadoop/options.ts";
import type { Resources } from "../runners/local/runner.ts";

const MAX_WORKERS = 1024;

export const RESOURCE_FLAGS = {
  "--workers": { value: "N", help: "Tasks to run at once (default: the usable cores)" },
  "--memory": {
    value: "SIZE",
    help: "Limit for all of Howdah's processes, as in 400m or 2g (default: half of memory). On a cluster, for each task",
  },
  "--resume": { help: "Reuse the finished tasks and steps of an unfinished run with the same output" },
} as const satisfies OptionTable<string>;

export function readResources(options: Options<keyof typeof RESOURCE_FLAGS>): Resources {
  const [workers, memory] = (["--workers", "--memory"] as const).map((name) => options.all(name).at(-1));
  if (workers !== undefined && !(/^[1-9]\d*$/.test(workers) && Number(workers) <= MAX_WORKERS)) {
    throw usageError(`--workers is "${workers}", but must be a whole number from 1 to ${MAX_WORKERS}.`);
  }
  const memoryBytes = memory === undefined ? undefined : (parseSize(memory) ?? 0);
  if (memoryBytes !== undefined && memoryBytes < MIB) {
    throw usageError(`--memory is "${memory}", but must be a size with its unit, such as 400m or 2g.`);
  }
  return {
    workers: workers === undefined ? undefined : Number(workers),
    memoryBytes,
    resume: options.has("--resume"),
  };
}
