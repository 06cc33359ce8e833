import { homedir, userInfo } from "node:os";
import { join, resolve } from "node:path";
import { unfailing } from "../base/errors.ts";

/** Marks a HADOOP_HOME that is Howdah's stand-in, and no real Hadoop. */
export const HOME_MARKER = ".howdah-stand-in-v1";

/** The folder of Howdah's own state. It may not exist yet. */
export function howdahHome(): string {
  const { HOWDAH_HOME, XDG_DATA_HOME } = process.env;
  if (HOWDAH_HOME) return resolve(HOWDAH_HOME);
  const data = process.platform === "darwin" ? "Library/Application Support" : ".local/share";
  return join(XDG_DATA_HOME || join(userHome(), data), "howdah");
}

/** An id with no account gets the root, as it does from Docker. */
export function userHome(): string {
  return unfailing(homedir) ?? "/";
}

export function loginName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no account.
    return process.env.USER || String(process.getuid!());
  }
}

/** Who the user is to HDFS. */
export function hadoopUser(): string {
  return process.env.HADOOP_USER_NAME || loginName();
}
