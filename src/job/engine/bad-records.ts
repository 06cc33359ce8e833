import { chunksOf } from "../../base/bytes.ts";
import { SKIPPED_RECORDS } from "../../base/counters.ts";
import { HowdahError, errorCode } from "../../base/errors.ts";
import { MIB, formatCount, plural, shortened } from "../../base/units.ts";
import { storageOf } from "../../storage/stores.ts";
import { BrokenQuote } from "../formats/csv-text.ts";
import type { Cursor } from "../formats/format.ts";
import { CR, LF } from "../formats/pieces.ts";
import type { TypedSplit } from "../spec.ts";
import type { Scope } from "./scope.ts";
import { userFailure } from "./user-error.ts";

export const SKIPPED_FOLDER = "_skipped";

const SHOWN_LENGTH = 300;
/** A skipped record gets its line number only if counting the lines before its split is quick. */
export const QUICK_COUNT_BYTES = 256 * MIB;
/** Faults of the machine, which no record is to blame for. */
const SYSTEM_FAULTS = /\b(ENOSPC|EDQUOT|EIO|EMFILE|EFBIG|ENOMEM)\b/;

/** A runner whose tasks cannot open the file may count the lines before a split for them. */
export type CountedSplit = TypedSplit & { readonly linesBefore?: number };

export function tooManyBadRecords(limit: number): string {
  return `More than ${plural(limit, "record")} ${limit === 1 ? "is" : "are"} bad, which is the limit that --skip-bad set.`;
}

/** Sets up to `limit` bad records aside, as JSON lines for `openFile`'s file, and fails the task for the next. */
export function badRecordHandler(
  split: TypedSplit,
  limit: number,
  scope: Scope,
  openFile: () => (text: string) => void,
): (error: unknown, cursor: Cursor<unknown>) => Promise<void> {
  const { counters, launchFolder } = scope.surroundings;
  let skipped = 0;
  let append: ((text: string) => void) | undefined;
  let linesBefore: Promise<number | undefined> | undefined;
  const lineOf = async (cursor: Cursor<unknown>): Promise<number | undefined> => {
    const [line, before] = [cursor.line(), await (linesBefore ??= countLinesBefore(split))];
    return line === undefined || before === undefined ? undefined : before + line;
  };

  return async (error, cursor) => {
    const failure = userFailure(error, "map", launchFolder);
    const isSkippable =
      !failure.isExternal &&
      !SYSTEM_FAULTS.test(`${errorCode(error)} ${error instanceof HowdahError ? failure.message : ""}`);
    const rows =
      error instanceof BrokenQuote
        ? cursor
            .text()
            .trimEnd()
            .split(/\r\n?|\n/).length
        : 1;
    if (isSkippable && (skipped += rows) <= limit) {
      const line = split.start <= QUICK_COUNT_BYTES ? await lineOf(cursor) : undefined;
      const entry = {
        file: split.shown,
        line,
        offset: cursor.offset(),
        error: failure.message,
        record: cursor.text(),
      };
      (append ??= openFile())(`${JSON.stringify(entry)}\n`);
      return counters.add(SKIPPED_RECORDS, rows);
    }
    const line = await lineOf(cursor);
    const text = cursor.text();
    const next =
      limit > 0
        ? tooManyBadRecords(limit)
        : "If a few records are just bad, --skip-bad N sets up to N aside.";
    const swallowed = `The quote takes in ${plural(rows, "line")}, and each counts as a bad record.`;
    throw new HowdahError({
      ...failure,
      place: `${split.shown}, ${line === undefined ? `byte ${formatCount(cursor.offset())}` : `line ${line}`}`,
      record: shortened(text, SHOWN_LENGTH),
      hints: [...(failure.hints ?? []), ...(rows > 1 ? [swallowed] : []), ...(isSkippable ? [next] : [])],
    });
  };
}

/** Undefined if the file cannot be read from here, as on a cluster's node. */
async function countLinesBefore({ file, start, linesBefore }: CountedSplit): Promise<number | undefined> {
  if (start === 0) return 0;
  if (linesBefore !== undefined) return linesBefore;
  try {
    await using source = storageOf(file).open(file, 0, start);
    let [lines, last] = [0, 0];
    for await (const chunk of chunksOf(source, MIB)) {
      for (let at = chunk.indexOf(CR); at >= 0; at = chunk.indexOf(CR, at + 1)) lines++;
      for (let at = chunk.indexOf(LF); at >= 0; at = chunk.indexOf(LF, at + 1))
        if ((chunk[at - 1] ?? last) !== CR) lines++;
      last = chunk.at(-1) ?? last;
    }
    return lines;
  } catch {
    return undefined;
  }
}
