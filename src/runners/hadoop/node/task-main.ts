// The entry point of a typed task on a cluster's node: `node task.cjs map` or `reduce`.
import { mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { toFailure } from "../../../base/errors.ts";
import { removeTree } from "../../../base/files.ts";
import { userFailure } from "../../../job/engine/user-error.ts";
import { NodeAttempt } from "./attempt.ts";
import { Reporter } from "./reporter.ts";
import { JOB_FILE, type NodeJob } from "./wire.ts";

const reporter = new Reporter();

async function main(stage: string | undefined): Promise<void> {
  const job = JSON.parse(readFileSync(join(import.meta.dirname, JOB_FILE), "utf8")) as NodeJob;
  const { bundle, launchFolder } = job.program;
  const program = { ...job.program, bundle: { ...bundle, path: join(import.meta.dirname, bundle.path) } };
  process.on("uncaughtException", (error) =>
    reporter.exit(userFailure(error, "Code that nothing awaited", launchFolder)),
  );
  const scratchFolder = mkdtempSync(join(tmpdir(), "howdah-"));
  process.on("exit", () => removeTree(scratchFolder));
  const attempt = new NodeAttempt({ ...job, program }, reporter, scratchFolder);
  await (stage === "map" ? attempt.map() : attempt.reduce());
}

// Hadoop would commit a task that simply ran out of things to wait for.
process.once("beforeExit", () =>
  reporter.exit({ kind: "job", message: "The job awaited a promise that nothing can ever settle." }),
);

main(process.argv[2]).then(
  () => reporter.exit(),
  (error: unknown) => reporter.exit(toFailure(error)),
);
