// -mapdebug and -reducedebug: a script that looks at a failed task, called as Hadoop's JobConf describes.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Failure, failureLines, toFailure } from "../base/errors.ts";
import { writeStderr } from "../base/stdio.ts";
import type { Configuration } from "../config/configuration.ts";
import { WITHOUT_STORE_CREDENTIALS } from "../config/store-settings.ts";
import { propertiesAsXml } from "../config/xml.ts";
import type { JobEvent } from "../plan/events.ts";
import type { Plan } from "../plan/plan.ts";
import { temporaryFolder } from "../storage/local-leftovers.ts";
import { resolveCommand } from "../streaming/command.ts";
import { type AttemptName, attemptId, taskId } from "../task/attempt-name.ts";
import { WorkFolder } from "../task/work-folder.ts";

const MAX_TASKS = 10;
const KEPT_LINES = 10_000;
const TIME_LIMIT_MS = 60_000;

interface FailedAttempt {
  readonly attempt: AttemptName;
  readonly failure: Failure;
  readonly stderr: readonly string[];
}

/** Gathers each task's last failure, for the scripts to run on once the job is over. */
export class DebugScripts {
  readonly #plan: Plan;
  readonly #conf: Configuration;
  readonly #logs = new Map<string, string[]>();
  readonly #failed = new Map<string, FailedAttempt>();

  constructor(plan: Plan, conf: Configuration) {
    this.#plan = plan;
    this.#conf = conf;
  }

  note(event: JobEvent): void {
    if (!("attempt" in event) || !event.attempt) return;
    const { attempt } = event;
    const id = attemptId(attempt);
    if (event.kind === "log")
      this.#logs.set(id, (this.#logs.get(id) ?? []).concat(event.lines).slice(-KEPT_LINES));
    if (
      event.kind === "attempt-failed" &&
      (this.#failed.size < MAX_TASKS || this.#failed.has(taskId(attempt)))
    ) {
      const { failure } = event;
      this.#failed.set(taskId(attempt), {
        attempt,
        failure,
        stderr: this.#logs.get(id) ?? failure.log ?? [],
      });
    }
    if (event.kind === "attempt-failed" || event.kind === "attempt-succeeded") this.#logs.delete(id);
  }

  /** A script's own failure is a warning, which must not hide the job's. */
  async run(warn: (text: string) => void): Promise<void> {
    for (const failed of this.#failed.values()) {
      const command = this.#conf.get(`mapreduce.${failed.attempt.stage}.debug.script`);
      if (command === undefined) continue;
      await this.#runOne(command, failed).catch((error: unknown) =>
        warn(`The debug script ${command} failed: ${toFailure(error).message}`),
      );
    }
  }

  async #runOne(command: string, { attempt, failure, stderr }: FailedAttempt): Promise<void> {
    using scratch = temporaryFolder();
    const folder = scratch.path;
    const text = (lines: readonly string[]): string => lines.map((line) => `${line}\n`).join("");
    // As on Hadoop, stdout is empty: a Streaming task's went into the job.
    const files = Object.entries({
      stdout: "",
      stderr: text(stderr),
      syslog: text(failureLines(failure)),
      "job.xml": propertiesAsXml(this.#conf.entries()),
    }).map(([name, content]) => {
      writeFileSync(join(folder, name), content);
      return join(folder, name);
    });
    const { shipped } = this.#plan;
    const role = attempt.stage === "map" ? "mapper" : "reducer";
    const {
      argv: [program, ...args],
      unshipped,
    } = resolveCommand(role, command, shipped, process.env.PATH ?? "");
    const workFolder = new WorkFolder(join(folder, "work"), [...shipped, ...unshipped]);
    await workFolder.reset();
    writeStderr(`Debug script for ${attemptId(attempt)}:\n`);
    const { error } = spawnSync(program, [...args, ...files], {
      cwd: workFolder.path,
      env: { ...process.env, ...WITHOUT_STORE_CREDENTIALS },
      stdio: ["ignore", 2, 2],
      timeout: TIME_LIMIT_MS,
      killSignal: "SIGKILL",
    });
    if (error) throw error;
  }
}
