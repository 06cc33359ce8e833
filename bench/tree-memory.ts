// Samples the resident memory of a process and all its descendants from Linux's /proc.
import { readdirSync, readFileSync } from "node:fs";

/** The kernel's PF_FORKNOEXEC flag. */
const FORKED_WITHOUT_EXEC = 0x40;
// Between fork and exec a child reports its parent's whole memory, which would double the peak by chance.
// One that stays that way for this long is a real process.
const EXEC_GRACE_MS = 100;

/** Starts sampling. The returned function stops, and gives the largest sum seen, if there was any. */
export function watchTreeMemory(rootPid: number, intervalMs: number): () => number | undefined {
  if (process.platform !== "linux") return () => undefined;
  // Membership goes by parent, so it crosses sessions and process groups, and is remembered, so it outlives
  // the parent. Strangers are remembered too, which keeps a sample to one listing and two reads a member.
  const firstSeenMs = new Map<number, number>([[rootPid, performance.now()]]);
  let known = new Set<number>();
  let peakBytes = 0;

  function updateMembers(): void {
    const alive = new Set(readdirSync("/proc").map(Number).filter(Number.isInteger));
    for (const pid of firstSeenMs.keys()) if (!alive.has(pid)) firstSeenMs.delete(pid);
    const newcomers = [...alive].filter((pid) => !known.has(pid));
    const parents = new Map(newcomers.map((pid) => [pid, readStat(pid)?.parentPid]));
    // A Map's iterator also visits what is added on the way, so this reaches grandchildren.
    for (const member of firstSeenMs.keys()) {
      for (const [pid, parent] of parents) if (parent === member) firstSeenMs.set(pid, performance.now());
    }
    known = alive;
  }

  const timer = setInterval(() => {
    updateMembers();
    let bytes = 0;
    for (const [pid, sinceMs] of firstSeenMs) {
      const aboutToExec = performance.now() - sinceMs < EXEC_GRACE_MS && readStat(pid)?.forkedWithoutExec;
      if (!aboutToExec) bytes += residentBytes(pid);
    }
    peakBytes = Math.max(peakBytes, bytes);
  }, intervalMs);

  return () => {
    clearInterval(timer);
    return peakBytes > 0 ? peakBytes : undefined;
  };
}

function readStat(pid: number): { parentPid: number; forkedWithoutExec: boolean } | undefined {
  const stat = readProc(pid, "stat");
  if (stat === undefined) return undefined;
  // The fields follow the program's name, which may itself hold spaces and brackets.
  const [, parentPid, , , , , flags] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return { parentPid: Number(parentPid), forkedWithoutExec: (Number(flags) & FORKED_WITHOUT_EXEC) !== 0 };
}

function residentBytes(pid: number): number {
  return 1024 * Number(/^VmRSS:\s*(\d+) kB/m.exec(readProc(pid, "status") ?? "")?.[1] ?? 0);
}

/** Nothing if the process has ended since it was listed. */
function readProc(pid: number, name: string): string | undefined {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return undefined;
  }
}
