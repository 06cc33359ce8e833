import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { ByteSource } from "../../base/bytes.ts";
import { jobError, usageError } from "../../base/errors.ts";
import { withoutHiddenState } from "../types/json-form.ts";
import { Encoding, type TextOptions } from "./encoding.ts";
import { jsonText, unwritable } from "./field-text.ts";
import type { InputFormat, OutputFormat } from "./format.ts";
import { parseJson } from "./json-text.ts";
import { textInput } from "./lines.ts";
import { COMPRESS_RULE, type CompressOptions, checkOptions, checkWritable, extensionOf } from "./options.ts";
import { LINES } from "./pieces.ts";
import { SKIP, readText } from "./text-cursor.ts";
import { encodingRows } from "./writers.ts";

export interface JsonLinesOptions extends TextOptions, CompressOptions {}

export interface JsonLinesFormat<Read, Written = Read>
  extends InputFormat<Read>, OutputFormat<[record: Written], Read> {}

const SHOWN_ISSUES = 5;
const BOM_AND_CRLF_BYTES = 5;

/**
 * One JSON value on each line, as input or output. A `schema` from Zod, Valibot, ArkType or any other
 * Standard Schema library checks each record and gives its type.
 */
export function jsonLines<Schema extends StandardSchemaV1>(
  options: JsonLinesOptions & { readonly schema: Schema },
): JsonLinesFormat<StandardSchemaV1.InferOutput<Schema>, StandardSchemaV1.InferInput<Schema>>;
export function jsonLines<T = unknown>(options?: JsonLinesOptions): JsonLinesFormat<NoInfer<T>>;
export function jsonLines(
  options: JsonLinesOptions & { readonly schema?: StandardSchemaV1 } = {},
): JsonLinesFormat<unknown> {
  checkOptions("jsonLines", options, { schema: "any", encoding: "string", ...COMPRESS_RULE });
  const { schema } = options;
  if (schema !== undefined && !("~standard" in Object(schema))) {
    throw usageError(
      "The schema of jsonLines() is not a Standard Schema.",
      "Use one from Zod, Valibot or ArkType.",
    );
  }
  const encoding = new Encoding(options.encoding);
  const parse = (line: string): unknown => {
    const text = line.trim();
    if (text === "") return SKIP;
    return schema ? validated(schema, parseLine(text)) : parseLine(text);
  };
  const reader = textInput({ encoding, framing: LINES, parse });
  return {
    ...reader,
    cut: async (file, splitBytes) =>
      (await reader.cut(file, splitBytes)).map((split) => ({ ...split, header: file.writtenAs })),
    read(source, split, context) {
      if (schema || split.header === "json-lines" || split.length < split.fileBytes)
        return reader.read(source, split, context);
      const measured = new MeasuredSource(source);
      const parseTop = (line: string): unknown => unlessWholeArray(parse(line), line, measured.size);
      return readText(measured, 0, { encoding, framing: LINES, parse: parseTop });
    },
    reader,
    codec: extensionOf(options),
    textKind: "json-lines",
    start(append) {
      checkWritable(encoding);
      const lineOf = (row: readonly unknown[]): string => {
        const [record] = row;
        if (row.length !== 1)
          throw unwritable(row, "JSON Lines takes one value a row", "Write them as one object.");
        if (record === undefined) throw unwritable(record, "JSON cannot hold it", "Write null in its place.");
        if (schema) validated(schema, record);
        return `${jsonText(record)}\n`;
      };
      return {
        ...encodingRows(lineOf, append),
        rowOf({ key, value, customType }) {
          const pair = customType
            ? (withoutHiddenState(customType, [key, value]) as unknown[])
            : [key, value];
          return [{ key: pair[0] ?? null, value: pair[1] ?? null }];
        },
        end() {},
      };
    },
  };
}

/** Finds the size of a file's text, which for a compressed file nothing else tells. */
class MeasuredSource implements ByteSource {
  /** Infinite until the end has been read. */
  size = Infinity;
  #bytes = 0;
  readonly #source: ByteSource;

  constructor(source: ByteSource) {
    this.#source = source;
  }

  async read(space: () => Uint8Array): Promise<number> {
    const count = await this.#source.read(space);
    this.#bytes += count;
    if (count === 0) this.size = this.#bytes;
    return count;
  }

  async [Symbol.asyncDispose](): Promise<void> {}
}

/** A .json file that is all on one line would otherwise pass for a single record. */
function unlessWholeArray(record: unknown, line: string, fileBytes: number): unknown {
  if (!Array.isArray(record) || Buffer.byteLength(line) + BOM_AND_CRLF_BYTES < fileBytes) return record;
  if (typeof record[0] !== "object" || record[0] === null || Array.isArray(record[0])) return record;
  throw jobError(
    "The file is one JSON array, not a value on each line.",
    "Convert it with jq -c '.[]'. If the array is meant to be one record, give jsonLines() a schema.",
  );
}

function parseLine(text: string): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    throw jobError(`The line is not JSON: ${(error as Error).message}.`, hintFor(text));
  }
}

function hintFor(text: string): string {
  return /^[[{]$|,$/.test(text)
    ? "Each line must be a whole JSON value. Convert an array with jq -c '.[]', or indented values with jq -c ."
    : "Each line must be a whole JSON value. Correct the line, or set it aside with --skip-bad.";
}

function validated(schema: StandardSchemaV1, record: unknown): unknown {
  const result = schema["~standard"].validate(record);
  if (result instanceof Promise) {
    result.catch(() => undefined);
    throw jobError("The schema checks records asynchronously.", "Make such checks in an async map function.");
  }
  if (!result.issues) return result.value;
  const issues = result.issues.slice(0, SHOWN_ISSUES).map(({ message, path = [] }) => {
    const names = path.map((step) => String(typeof step === "object" ? step.key : step));
    return names.length > 0 ? `${names.join(".")}: ${message}` : message;
  });
  throw jobError(
    `The record does not fit the schema. ${issues.join("; ")}.`,
    "Correct the record or the schema.",
  );
}
