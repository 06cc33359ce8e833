import { spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { submissionError } from "../../base/errors.ts";
import type { Configuration } from "../../config/configuration.ts";
import { JAVA_LOCALE, findRealHadoop } from "../../config/real-hadoop.ts";
import { WITHOUT_STORE_CREDENTIALS } from "../../config/store-settings.ts";
import { StoreError } from "../remote/retry.ts";
import { clusterSetting } from "./addresses.ts";

const LOG_LENGTH = 16_384;
const POSIX_NAMES: readonly (readonly [RegExp, string])[] = [
  [/: No such file or directory|is not a directory\)/, "ENOENT"],
  [/: File exists/, "EEXIST"],
  [/: Directory is not empty/, "ENOTEMPTY"],
  [/: Is not a directory/, "ENOTDIR"],
  [/: Permission denied/, "EACCES"],
];

export interface ShellRun {
  readonly stdin: Writable;
  readonly stdout: Readable;
  /** Rejects unless the command succeeded. */
  readonly done: Promise<void>;
  /** Ends the command at once, so that an upload does not take the end of its input for the end of the file. */
  stop(): Promise<void>;
}

function findHadoop(root: string, settings: Configuration): string {
  const named = clusterSetting(root, settings, "command");
  const program = findRealHadoop(named);
  if (program) return program;
  throw submissionError(
    `${root} is reached through Hadoop's own command, and ${named ? `${named} is not one` : "none was found"}.`,
    "Set HADOOP_HOME, or -D howdah.hdfs.command=PATH.",
  );
}

/** Starts `hadoop fs` commands with the user's own installation. */
export function hadoopShell(root: string, settings: Configuration): (...args: string[]) => ShellRun {
  const program = findHadoop(root, settings);
  const user = clusterSetting(root, settings, "user");
  const env = {
    ...process.env,
    ...WITHOUT_STORE_CREDENTIALS,
    ...(user && { HADOOP_USER_NAME: user }),
    ...JAVA_LOCALE,
  };
  return (...args) => {
    const child = spawn(program, ["fs", ...args], { env });
    let log = "";
    child.stderr.setEncoding("utf8").on("data", (text: string) => (log = (log + text).slice(-LOG_LENGTH)));
    child.stdin.on("error", () => undefined);
    const done = new Promise<void>((resolve, reject) => {
      child
        .on("error", reject)
        .on("close", (status) => (status === 0 ? resolve() : reject(failure(args[0]!, log))));
    });
    const ended = done.catch(() => undefined);
    return {
      stdin: child.stdin,
      stdout: child.stdout,
      done,
      stop() {
        child.kill("SIGKILL");
        for (const stream of child.stdio) stream?.destroy();
        return ended;
      },
    };
  };
}

function failure(command: string, log: string): StoreError {
  const lines = log.trim().split("\n");
  const cause = lines.findLast((line) => line.startsWith(`${command.slice(1)}: `)) ?? lines.at(-1)!;
  return new StoreError(`hadoop fs ${command} failed: ${cause}`, {
    code: POSIX_NAMES.find(([pattern]) => pattern.test(cause))?.[1],
    hint: /Kerberos|GSS|authenticat/i.test(log) ? "Run kinit, then try again." : undefined,
  });
}
