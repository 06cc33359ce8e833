import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { sumOf } from "./lists.ts";
import { killGroup } from "./process-group.ts";
import { KIB } from "./units.ts";

interface Entry {
  readonly parent: number;
  /** Its session on Linux, and elsewhere its group. */
  readonly leader: number;
  readonly residentBytes?: number;
}

/** A file about a process, or nothing if that has ended. */
function readProc(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return "";
  }
}

/** The fields of /proc/PID/stat that follow the program's name. */
function statOf(pid: number): string[] {
  const text = readProc(pid, "stat");
  return text.slice(text.lastIndexOf(")") + 2).split(" ");
}

/** The machine's processes. On Linux each is read once, so a child that its parent abandons stays in the tree. */
export class ProcessTable {
  #entries = new Map<number, Entry>();

  /** Where processes cannot be listed, the table stays as it was. */
  refresh(): this {
    try {
      this.#entries = new Map(process.platform === "linux" ? this.#fromProc() : fromPs());
    } catch {
      // Groups can be killed without it.
    }
    return this;
  }

  /** The leaders, the processes that they lead and all their descendants. */
  treesOf(leaders: readonly number[]): number[] {
    const found = new Set(leaders);
    for (let size = 0; size < found.size;) {
      size = found.size;
      for (const [pid, { parent, leader }] of this.#entries)
        if (found.has(parent) || found.has(leader)) found.add(pid);
    }
    return [...found];
  }

  residentBytes(pids: readonly number[]): number {
    const bytesOf = (pid: number): number =>
      this.#entries.get(pid)?.residentBytes ??
      Number(/^VmRSS:\s*(\d+)/m.exec(readProc(pid, "status"))?.[1] ?? 0) * KIB;
    return sumOf(pids, bytesOf);
  }

  /** Counts a shared page once. Linux walks every page for this, and other systems do not tell. */
  proportionalBytes(pids: readonly number[]): number {
    const bytesOf = (pid: number): number => {
      const kib = /^Pss:\s*(\d+)/m.exec(readProc(pid, "smaps_rollup"))?.[1];
      return kib ? Number(kib) * KIB : this.residentBytes([pid]);
    };
    return sumOf(pids, bytesOf);
  }

  #fromProc(): [number, Entry][] {
    const read = (pid: number): Entry => {
      const [, parent, , leader] = statOf(pid);
      return { parent: Number(parent), leader: Number(leader) };
    };
    const pids = readdirSync("/proc").map(Number).filter(Boolean);
    return pids.map((pid) => [pid, this.#entries.get(pid) ?? read(pid)]);
  }
}

function fromPs(): [number, Entry][] {
  const columns = ["pid=", "ppid=", "pgid=", "rss="].flatMap((name) => ["-o", name]);
  const text = execFileSync("/bin/ps", ["-A", ...columns], { encoding: "utf8" });
  return [...text.matchAll(/(\d+) +(\d+) +(\d+) +(\d+)/g)].map(([, pid, parent, leader, kib]) => [
    Number(pid),
    { parent: Number(parent), leader: Number(leader), residentBytes: Number(kib) * KIB },
  ]);
}

/** Kills processes that lead their own groups, with all that they started, in whichever group. */
export function killTrees(leaders: readonly number[]): void {
  if (leaders.length === 0) return;
  for (const pid of new ProcessTable().refresh().treesOf(leaders)) {
    if (pid === process.pid) continue;
    killGroup(pid);
    try {
      process.kill(pid, "SIGKILL");
    } catch {
      // It has already ended.
    }
  }
  if (leaders.includes(process.pid)) killGroup(process.pid);
}

/** A process that has ended counts as gone even before its parent has collected it. */
export function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return statOf(pid)[0] !== "Z";
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
