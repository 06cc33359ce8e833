// Where the page's data comes from: the server, or the snapshot inside a saved report.
import { useEffect, useState } from "preact/hooks";
import type { Snapshot } from "../api.ts";

const RETRY_MS = 2000;

export const snapshot = JSON.parse(document.getElementById("snapshot")!.textContent) as Snapshot | null;

/** The server answered, and asking again would not help. */
class Refusal extends Error {}

export async function ask<Answer>(path: string, from = 0): Promise<Answer> {
  if (snapshot) {
    if (path in snapshot.answers) return snapshot.answers[path] as Answer;
    throw new Refusal("This is not part of the saved page.");
  }
  const token = new URLSearchParams(location.search).get("token") ?? "";
  const response = await fetch(`${path}?${new URLSearchParams({ token, from: String(from) })}`);
  if (!response.ok) throw new Refusal(await response.text());
  return (await response.json()) as Answer;
}

export interface Polled<Value> {
  readonly value?: Value;
  /** Why the value is missing or stale. */
  readonly problem?: string;
}

/** Gives a value, and how long to wait before asking again, if at all. */
type Poller<Value> = () => Promise<{ value: Value; againMs?: number }>;

/** Starts afresh, with a new poller, whenever `key` changes. */
export function usePolled<Value>(key: string, makePoller: () => Poller<Value>): Polled<Value> {
  const [state, setState] = useState<Polled<Value> & { key?: string }>({});
  useEffect(() => {
    const poll = makePoller();
    let timer: number | undefined;
    let isWanted = true;
    let value: Value | undefined;
    async function step(): Promise<void> {
      let againMs: number | undefined;
      let problem: string | undefined;
      try {
        ({ value, againMs } = await poll());
      } catch (error) {
        problem =
          error instanceof Refusal ? error.message : "The monitor has stopped. howdah ui starts it again.";
        if (!(error instanceof Refusal)) againMs = RETRY_MS;
      }
      if (!isWanted) return;
      setState({ key, value, problem });
      if (againMs !== undefined && !snapshot) timer = window.setTimeout(() => void step(), againMs);
    }
    void step();
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [key]);
  return state.key === key ? state : {};
}
