import { MIB, formatBytes } from "../../base/units.ts";
import type { Report } from "../../task/program.ts";

/** What a line costs beside its text, so that empty lines meet the limit too. */
const LINE_BYTES = 32;

/** Passes on an attempt's reports, and its log until that is `limitBytes` long. */
export function limitingLog(
  send: (report: Report) => Promise<void>,
  limitBytes = 10 * MIB,
): (report: Report) => Promise<void> {
  let room = limitBytes;
  return async (report) => {
    if (report.kind !== "log") return send(report);
    if (room < 0) return undefined;
    const lines = report.lines.filter((line) => (room -= Buffer.byteLength(line) + LINE_BYTES) >= 0);
    if (room < 0) {
      lines.push(
        `[The log has reached its limit of ${formatBytes(limitBytes)}, and the rest is left out. To raise it: -D mapreduce.task.userlog.limit.kb=N]`,
      );
    }
    return send({ kind: "log", lines });
  };
}
