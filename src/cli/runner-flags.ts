import { usageError } from "../base/errors.ts";
import type { OptionTable, Options } from "../hadoop/options.ts";
import type { Runner } from "../plan/events.ts";
import { localRunner } from "../runners/local/runner.ts";
import { RESOURCE_FLAGS, readResources } from "./resource-flags.ts";

export const RUNNER_FLAGS = {
  "--runner": { value: "local", help: "Where the job runs" },
  ...RESOURCE_FLAGS,
} as const satisfies OptionTable<string>;

export async function chooseRunner(options: Options<keyof typeof RUNNER_FLAGS>): Promise<Runner> {
  const runner = options.all("--runner").at(-1) ?? "local";
  if (runner !== "local") throw usageError(`--runner is "${runner}", but the only runner is local.`);
  return localRunner(readResources(options));
}
