import { type ByteSource, chunksOf } from "../../base/bytes.ts";
import { jobError, unfailing } from "../../base/errors.ts";
import { MIB } from "../../base/units.ts";
import { displayed, nameOf } from "../../storage/location.ts";
import { MAX_RECORD_BYTES } from "../../wasm/records.ts";
import { Encoding, type TextOptions } from "./encoding.ts";
import type { InputFormat } from "./format.ts";
import { checkOptions } from "./options.ts";

export interface WholeFile<Content> {
  /** The last part of its path. */
  readonly name: string;
  readonly path: string;
  readonly content: Content;
}

export interface WholeFilesOptions extends TextOptions {
  /** What `content` is. Text by default. */
  readonly as?: "text" | "bytes";
}

const SHOWN_BYTES = 200;

/** Each file is one record. */
export function wholeFiles(options: { readonly as: "bytes" }): InputFormat<WholeFile<Buffer>>;
export function wholeFiles(
  options?: WholeFilesOptions & { readonly as?: "text" },
): InputFormat<WholeFile<string>>;
export function wholeFiles(options: WholeFilesOptions = {}): InputFormat<WholeFile<unknown>> {
  checkOptions("wholeFiles", options, { as: ["text", "bytes"], encoding: "string" });
  const encoding = new Encoding(options.encoding);
  return {
    cut: async ({ location, bytes }) => [{ file: location, fileBytes: bytes, start: 0, length: bytes }],
    async *read(source, { file, length }) {
      const bytes = length > MAX_RECORD_BYTES ? undefined : await readAll(source);
      let isRead = false;
      let bad: BadLine | undefined;
      const cursor = {
        record: { name: nameOf(file), path: displayed(file), content: undefined as unknown },
        next() {
          if (isRead) return false;
          isRead = true;
          if (!bytes) {
            throw jobError(
              `The file is larger than the limit of ${MAX_RECORD_BYTES / MIB} MiB for one record.`,
              "Read it in parts, with a format such as lines() or blocks().",
            );
          }
          cursor.record.content = bytes;
          if (options.as === "bytes") return true;
          encoding.refuseOtherFormat(bytes);
          try {
            cursor.record.content = encoding.decode(bytes).replace(/^\ufeff/, "");
          } catch (error) {
            bad = firstBadLine(bytes, encoding);
            throw error;
          }
          return true;
        },
        offset: () => 0,
        line: () => bad?.number,
        text: () =>
          options.as === "bytes" ? "" : ((bad?.bytes ?? bytes)?.toString("utf8", 0, SHOWN_BYTES) ?? ""),
      };
      yield cursor;
    },
  };
}

interface BadLine {
  readonly number: number;
  readonly bytes: Buffer;
}

function firstBadLine(content: Buffer, encoding: Encoding): BadLine | undefined {
  if (encoding.hidesAscii) return undefined;
  for (let start = 0, number = 1; start < content.length; number++) {
    const bytes = content.subarray(start, content.indexOf("\n", start) + 1 || undefined);
    if (unfailing(() => encoding.decode(bytes)) === undefined) return { number, bytes };
    start += bytes.length;
  }
  return undefined;
}

/** Undefined if there is too much. */
async function readAll(source: ByteSource): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of chunksOf(source)) {
    length += chunk.length;
    if (length > MAX_RECORD_BYTES) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
