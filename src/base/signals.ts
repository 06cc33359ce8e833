import { HowdahError } from "./errors.ts";
import { OUTLIVES_TERMINAL } from "./hang-up.ts";

export const STOP_SIGNALS: readonly NodeJS.Signals[] = OUTLIVES_TERMINAL
  ? ["SIGINT", "SIGTERM"]
  : ["SIGINT", "SIGTERM", "SIGHUP"];

/** What a request that is under way has left, once the user has stopped the process. */
const GRACE_MS = 500;

const waits = new Set<() => void>();

/** Such a request would keep the process alive. */
export let hasAbandonedRequest = false;

/** Aborted when the user stops the process. A second signal ends even a command that is stuck. */
export function stopSignal(reason?: Error): AbortSignal {
  const controller = new AbortController();
  for (const name of STOP_SIGNALS) process.once(name, () => controller.abort(reason));
  abandonRequestsAt(controller.signal);
  return controller.signal;
}

/** For the one signal that stops a whole command. */
export function abandonRequestsAt(signal: AbortSignal): void {
  signal.addEventListener("abort", () => {
    const earlier = [...waits];
    setTimeout(() => earlier.forEach((abandon) => waits.has(abandon) && abandon()), GRACE_MS).unref();
  });
}

/** Stops waiting for a request that changes nothing. One made after the signal is tidying up, and is awaited. */
export function unlessStopped<Answer>(request: Promise<Answer>): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const abandon = (): void => {
      hasAbandonedRequest = true;
      reject(new HowdahError({ kind: "interrupted", message: "Interrupted." }));
    };
    waits.add(abandon);
    void request.then(resolve, reject).finally(() => waits.delete(abandon));
  });
}
