import { runShell } from "../hadoop/fs/shell.ts";

export function run(args: readonly string[]): Promise<number> {
  return runShell(args);
}
