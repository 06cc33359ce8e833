import type { OptionTable, Options } from "../hadoop/options.ts";
import { recordJob } from "../history/registry.ts";
import type { Failure } from "../base/errors.ts";
import type { JobEvent } from "../plan/events.ts";
import type { Plan } from "../plan/plan.ts";

export const HISTORY_FLAGS = {} as const satisfies OptionTable<string>;

/** Records the jobs of one command: one, or the steps of a flow. */
export interface Recorder {
  follow(plan: Plan, step: string | undefined): (event: JobEvent) => void;
  /** Called once, when the command's last job has ended. Returns next steps to show with a failure. */
  close(failure?: Failure): Promise<string[]>;
}

/** `kill` stops the command, for someone who asks by a job's id. */
export async function startRecorder(
  _options: Options<keyof typeof HISTORY_FLAGS>,
  kill: () => void,
): Promise<Recorder> {
  return { follow: (plan) => recordJob(plan, kill), close: async () => [] };
}
