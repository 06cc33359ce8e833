import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/**
 * Ends the process, whatever it still has to do. From Node 24, a bare `process.exit` can wait for ever on a
 * compiler thread that waits for a garbage collection (nodejs/node#64274), so that collection is done first.
 */
export function exitNow(status?: number): never {
  setFlagsFromString("--expose-gc");
  process.on("exit", runInNewContext("() => gc()") as () => void);
  // oxlint-disable-next-line unicorn/no-process-exit
  return process.exit(status ?? process.exitCode);
}
