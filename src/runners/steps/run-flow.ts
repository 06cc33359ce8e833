import { HowdahError, usageError } from "../../base/errors.ts";
import { SKIPPED_FOLDER } from "../../job/engine/bad-records.ts";
import { show } from "../../job/types/type.ts";
import type { JobResult } from "../../plan/events.ts";
import { listInputs } from "../../plan/inputs.ts";
import { copyTree } from "../../storage/copy-tree.ts";
import { childOf } from "../../storage/location.ts";
import { SUCCESS } from "../../storage/output-rules.ts";
import type { Location } from "../../storage/storage.ts";
import { storageOf } from "../../storage/stores.ts";
import { INTERRUPTED } from "../local/run-stage.ts";
import { StepOutput } from "./dataset.ts";
import { type FlowRequest, Steps } from "./flow-steps.ts";
import { type Session, guarded } from "./session.ts";

/** Runs a flow's steps, and publishes what it returns. The counters are those of all steps together. */
export async function runFlow(session: Session, request: FlowRequest): Promise<JobResult> {
  const startedMs = Date.now();
  const steps = new Steps(session, request);
  const returned = await guarded(session, "flow", () => steps.run());
  const results = returned instanceof StepOutput ? [["", returned] as const] : Object.entries(returned ?? {});
  if (
    results.length === 0 ||
    !results.every(([name, result]) => result instanceof StepOutput && !/^[._]|\//.test(name))
  ) {
    throw usageError(
      `The flow returned ${show(returned)}, so there is nothing to put in the output folder.`,
      "Return a step's output, or an object of several under plain names.",
    );
  }

  const committer = await storageOf(request.output.location).startOutput(request.output);
  try {
    const folder = committer.startAttempt("flow");
    for (const [name, result] of results) {
      const from = (result as StepOutput<unknown>).location;
      await copyTree(
        from,
        name === "" ? folder : childOf(folder, name),
        (file) => file !== SKIPPED_FOLDER && (name !== "" || file !== SUCCESS),
      );
    }
    for (const [step, kept] of steps.skipped)
      await copyTree(kept, childOf(childOf(folder, SKIPPED_FOLDER), step));
    committer.commitAttempt("flow");
    if (session.signal.aborted) throw new HowdahError(INTERRUPTED);
    for (const warning of await committer.commitJob()) session.warn(warning);
  } finally {
    await committer.cleanUp();
  }
  return { counters: steps.counters.list(), elapsedMs: Date.now() - startedMs };
}

/** The files that a flow is given, checked before anything starts. */
export async function flowSources({ paths, conf }: Pick<FlowRequest, "paths" | "conf">): Promise<Location[]> {
  const recursive = conf.copy();
  // Whether a folder may hold folders is for each step to say.
  recursive.set("mapreduce.input.fileinputformat.input.dir.recursive", "true");
  return (await listInputs([...paths.values()].flat(), recursive)).map(({ location }) => location);
}
