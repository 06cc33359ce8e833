import { formatDuration } from "../../base/units.ts";
import type { AttemptView } from "../../history/view.ts";

export function percent(share: number): string {
  return `${Math.floor(100 * share + 1e-9)}%`;
}

export function duration(milliseconds: number): string {
  return milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : formatDuration(milliseconds);
}

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const DATE_AND_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function moment(timeMs: number): string {
  return (new Date(timeMs).toDateString() === new Date().toDateString() ? TIME : DATE_AND_TIME).format(
    timeMs,
  );
}

/** Relative, if it lies under the folder that the job was started in. */
export function shortPath(location: string, folder?: string): string {
  const path = location.replace(/^file:/, "");
  return folder !== undefined && path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : path;
}

export function attemptLabel({ stage, task, number, key }: AttemptView): string {
  const piece = key.split(".")[1];
  return `${stage} ${task}${piece ? `, piece ${piece}` : ""}${number > 0 ? `, retry ${number}` : ""}`;
}

export function matches(filter: string, ...texts: (string | undefined)[]): boolean {
  const wanted = filter.trim().toLowerCase();
  return wanted === "" || texts.some((text) => text?.toLowerCase().includes(wanted));
}
