// What this machine, or the container around us, allows.
import { existsSync, readFileSync, statfsSync } from "node:fs";
import { availableParallelism, freemem, tmpdir, totalmem } from "node:os";
import { dirname, join } from "node:path";
import { sumOf } from "../../base/lists.ts";

const TMPFS = 0x01_02_19_94;

function readText(path: string): string {
  return existsSync(path) ? readFileSync(path, "utf8") : "";
}

/** The cores that CPU quotas leave. Node 20 counts only those that the process may be scheduled on. */
export function usableCores(
  cgroupRoot = "/sys/fs/cgroup",
  membership = readText("/proc/self/cgroup"),
): number {
  let cores = availableParallelism();
  for (const [, controllers = "", path = ""] of membership.matchAll(/^\d+:([^:]*):(\/.*)$/gm)) {
    const isUnified = controllers === "";
    if (!isUnified && !controllers.split(",").includes("cpu")) continue;
    // Any ancestor may set a quota, and a container sees its own group as the root.
    for (let group = path; ; group = dirname(group)) {
      const folder = join(cgroupRoot, isUnified ? "" : "cpu", group);
      const [quota, period] = isUnified
        ? readText(join(folder, "cpu.max")).split(" ")
        : ["cpu.cfs_quota_us", "cpu.cfs_period_us"].map((name) => readText(join(folder, name)));
      const allowed = Number(quota) / Number(period);
      if (allowed > 0) cores = Math.min(cores, Math.ceil(allowed));
      if (group === "/") break;
    }
  }
  return cores;
}

let ceilingBytes: number | undefined;

export function memoryCeilingBytes(): number {
  return (ceilingBytes ??= Math.min(totalmem(), process.constrainedMemory() || Infinity));
}

/** Half of what there is: the rest is for the user's scripts and the page cache. */
export function defaultMemoryBytes(): number {
  return memoryCeilingBytes() / 2;
}

/** What can still be had, counting the page cache as free. Only Linux tells; elsewhere it is what tasks leave. */
export function spareMemoryBytes(heldByTasksBytes: number): number {
  const ceiling = memoryCeilingBytes();
  if (process.platform !== "linux") return ceiling - heldByTasksBytes;
  return Math.min(
    freemem(),
    ceiling < totalmem() ? ceiling - (cgroupHeldBytes() ?? heldByTasksBytes) : Infinity,
  );
}

/** What the group around us holds that the system cannot take back. */
export function cgroupHeldBytes(
  cgroupRoot = "/sys/fs/cgroup",
  membership = readText("/proc/self/cgroup"),
): number | undefined {
  const older = /^\d+:[^:]*\bmemory\b[^:]*:(.*)$/m.exec(membership)?.[1];
  const root = older ? join(cgroupRoot, "memory") : cgroupRoot;
  const group = older ?? /^0::(.*)$/m.exec(membership)?.[1] ?? "/";
  // A container sees its own group as the root.
  const stat = readText(join(root, group, "memory.stat")) || readText(join(root, "memory.stat"));
  const held = [...stat.matchAll(older ? /^total_(?:rss|shmem) (\d+)/gm : /^(?:anon|shmem) (\d+)/gm)];
  return held.length > 0 ? sumOf(held, ([, bytes]) => Number(bytes)) : undefined;
}

/** Spills exist to leave memory, so they avoid a /tmp that lives there. */
export function defaultScratchRoot(): string {
  const isInMemory = !process.env.TMPDIR && existsSync("/var/tmp") && statfsSync(tmpdir()).type === TMPFS;
  return isInMemory ? "/var/tmp" : tmpdir();
}
