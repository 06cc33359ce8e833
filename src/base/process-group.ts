/** A process that has escaped its task may hold the task's pipes open for ever. */
export const PIPES_WAIT_MS = 300;

/** Kills a process that leads its own group, and everything that it started. */
export function killGroup(pid: number | undefined): void {
  try {
    if (pid) process.kill(-pid, "SIGKILL");
  } catch {
    // The group has already ended.
  }
}

export function isGroupAlive(pid: number): boolean {
  try {
    return process.kill(-pid, 0);
  } catch {
    return false;
  }
}
