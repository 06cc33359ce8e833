import { howdahHome } from "../config/home.ts";

/**
 * What the stand-in was told to reach. `trial` and `standalone` keep away from real clusters, and differ
 * in where plain paths point.
 */
export type Mode = "trial" | "standalone" | "cluster";

/** Kept in the environment, so that workers, tasks and a driver script's commands all agree. */
export function enterMode(mode: Mode): void {
  process.env.HOWDAH_MODE = mode;
  // Scripts change their folder, and even HOME, yet must find the same embedded HDFS.
  process.env.HOWDAH_HOME = howdahHome();
}

/** Whether every HDFS is the embedded one, and every other remote store is read-only. */
export function isSealed(): boolean {
  return (process.env.HOWDAH_MODE || "cluster") !== "cluster";
}
