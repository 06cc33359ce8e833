import type { Report } from "../../task/program.ts";

/** Code may never end its line. */
const MAX_LINE_LENGTH = 65_536;

/** Sends what user code prints, with `console.log` or otherwise, to the task's log until disposed of. */
export function captureOutput(report: (report: Report) => void): Disposable {
  const streams = [process.stdout, process.stderr];
  let unfinished = "";
  const write = (data: string | Uint8Array, ...rest: unknown[]): boolean => {
    const lines = (unfinished + (typeof data === "string" ? data : Buffer.from(data).toString())).split("\n");
    unfinished = lines.at(-1)!.length > MAX_LINE_LENGTH ? "" : lines.pop()!;
    if (lines.length > 0) report({ kind: "log", lines });
    (rest.find((argument) => typeof argument === "function") as (() => void) | undefined)?.();
    return true;
  };
  for (const stream of streams) stream.write = write;
  return {
    [Symbol.dispose]() {
      if (unfinished) write("\n");
      for (const stream of streams) Reflect.deleteProperty(stream, "write");
    },
  };
}
