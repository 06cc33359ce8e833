import type { FileInfo } from "../../storage/storage.ts";
import { Encoding, type TextOptions } from "./encoding.ts";
import type { InputFormat } from "./format.ts";
import { LINES } from "./pieces.ts";
import { type Landmark, splitsAt, startsAtLandmarks } from "./splits.ts";
import { type TextSyntax, readText } from "./text-cursor.ts";

/** The place after a match of `pattern`, which sees each byte as a character. */
export function after(pattern: RegExp, bytes: number): Landmark {
  return {
    bytes,
    find(content) {
      const match = pattern.exec(content.toString("latin1"));
      return match ? match.index + match[0].length : -1;
    },
  };
}

export const LINE_START = after(/\n|\r(?=[^\n])/, 1);

export async function textStarts(
  file: FileInfo,
  splitBytes: number,
  encoding: Encoding,
  landmark = LINE_START,
  firstRecord = 0,
): Promise<number[]> {
  return encoding.hidesAscii ? [0] : startsAtLandmarks(file, splitBytes, landmark, firstRecord);
}

/** A text format whose records can be found from any place in a file. */
export function textInput<R>(syntax: TextSyntax<R>, landmark?: Landmark): InputFormat<R> {
  return {
    cut: async (file, splitBytes) =>
      splitsAt(file, await textStarts(file, splitBytes, syntax.encoding, landmark)),
    read: (source, split) => readText(source, split.start, syntax),
  };
}

/** Each line is a record, without its LF, CRLF or CR. This is the default input. */
export function lines(options: TextOptions = {}): InputFormat<string> {
  return textInput({ encoding: new Encoding(options.encoding), framing: LINES });
}
