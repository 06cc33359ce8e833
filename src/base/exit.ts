import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/** Tells a listener of `exit` that Howdah ends the process, and not a user's code. */
export let isOwnExit = false;

/**
 * Ends the process, whatever it still has to do. From Node 24, a bare `process.exit` can wait for ever on a
 * compiler thread that waits for a garbage collection (nodejs/node#64274), so that collection is done first.
 */
export function exitNow(status?: number): never {
  isOwnExit = true;
  setFlagsFromString("--expose-gc");
  process.on("exit", runInNewContext("() => gc()") as () => void);
  // oxlint-disable-next-line unicorn/no-process-exit
  return process.exit(status ?? process.exitCode);
}
