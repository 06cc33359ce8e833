import { setTimeout } from "node:timers/promises";
import { HowdahError, errorCode } from "../../base/errors.ts";
import type { Configuration } from "../../config/configuration.ts";

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 10_000;
const NETWORK_CODE =
  /^(ECONN(RESET|REFUSED|ABORTED)|EPIPE|ETIMEDOUT|E(HOST|NET)UNREACH|EAI_AGAIN|ERR_STREAM_PREMATURE_CLOSE)$/;

/** How long to bear with a store that does not answer. */
export interface Patience {
  readonly attempts: number;
  readonly timeoutMs: number;
}

export function patienceOf(settings: Configuration): Patience {
  return {
    attempts: settings.integer("howdah.store.attempts", 9, 1),
    timeoutMs: 1000 * settings.integer("howdah.store.timeout.seconds", 60, 1),
  };
}

interface StoreFailure {
  /** The POSIX name, if it has one. */
  readonly code?: string;
  /** The same request may work a moment later. */
  readonly isPassing?: boolean;
  readonly hint?: string;
}

export class StoreError extends HowdahError {
  readonly code: string | undefined;
  readonly isPassing: boolean;

  constructor(message: string, { code, isPassing = false, hint }: StoreFailure = {}) {
    super({ kind: "job", message, hints: hint ? [hint] : [] });
    this.code = code;
    this.isPassing = isPassing;
  }
}

export function isPassing(error: unknown): boolean {
  return error instanceof StoreError ? error.isPassing : NETWORK_CODE.test(errorCode(error) ?? "");
}

/** Runs `work` until it succeeds or fails for good. It is told whether an earlier try may have had an effect. */
export async function retrying<Result>(
  { attempts }: Pick<Patience, "attempts">,
  work: (isRepeat: boolean) => Promise<Result>,
): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await work(attempt > 1);
    } catch (error) {
      if (!isPassing(error) || attempt >= attempts) throw error;
      // At random, so that tasks that failed together do not return together.
      await setTimeout(
        Math.min(FIRST_PAUSE_MS * 2 ** (attempt - 1), LONGEST_PAUSE_MS) * (0.5 + Math.random()),
      );
    }
  }
}

/** The error that a store gives for a path that it does not have. */
export function notFound(location: string): StoreError {
  return new StoreError(`${location} does not exist.`, { code: "ENOENT", hint: "Check the spelling." });
}
