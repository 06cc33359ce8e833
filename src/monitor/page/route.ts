import { useEffect, useState } from "preact/hooks";
import type { AttemptKey } from "../../history/format.ts";
import { snapshot } from "./source.ts";

export interface Route {
  /** An id or `last`. Absent for the list. */
  readonly jobId?: string;
  readonly attempt?: AttemptKey;
}

export function linkTo(jobId: string, attempt?: AttemptKey): string {
  return attempt ? `#/${jobId}/${attempt}` : `#/${jobId}`;
}

function currentRoute(): Route {
  const [, jobId = snapshot?.jobId, attempt] = /^#\/(\w+)(?:\/([\w.]+))?$/.exec(location.hash) ?? [];
  return { jobId, attempt };
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const follow = (): void => setRoute(currentRoute());
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}

export function useTitle(title: string): void {
  useEffect(() => void (document.title = `${title} · Howdah`), [title]);
}
