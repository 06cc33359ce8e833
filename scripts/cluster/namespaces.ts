// Some of Hadoop's listeners bind every address whatever the settings say, and none asks for a password.
// So a cluster lives in a network namespace that has only loopback.
import { spawnSync } from "node:child_process";
import { SetupError } from "../downloads.ts";

const isRoot = process.getuid?.() === 0;

/**
 * Arguments of `unshare` that give a command a process namespace. All that it started then ends with it,
 * even YARN's containers, which detach. The shell stays as process 1 to reap orphans.
 */
export const PROCESS_TREE = [
  "--pid",
  "--fork",
  "--kill-child",
  "--mount-proc",
  "sh",
  "-c",
  '"$@"; exit',
  "sh",
];

/** Arguments of `unshare` that run a command with a network, a host name and a process tree of its own. */
export const ISOLATED = [
  ...(isRoot ? [] : ["--map-root-user"]),
  "--net",
  "--uts",
  ...PROCESS_TREE,
  "sh",
  "-c",
  'PATH=$PATH:/usr/sbin ip link set lo up && hostname localhost && exec "$@"',
  "sh",
];

/** Arguments of `nsenter` that run a command on the network of the given process. */
export function entering(pid: number): string[] {
  return [`--target=${pid}`, ...(isRoot ? [] : ["--user", "--preserve-credentials"]), "--net", "--uts", "--"];
}

export function requireNamespaces(): void {
  const probe = spawnSync("unshare", [...ISOLATED, "true"], { encoding: "utf8" });
  if (probe.status === 0) return;
  throw new SetupError(
    `the cluster starts only in a loopback-only network namespace, and none could be made: ` +
      `${probe.error?.message ?? probe.stderr.trim()}\n` +
      `It needs Linux with unshare, nsenter and ip, and either root or user namespaces.`,
  );
}
