import { usageError } from "../../base/errors.ts";
import { isType, show } from "../types/type.ts";
import type { Encoding } from "./encoding.ts";

const EXTENSIONS = {
  gzip: ".gz",
  deflate: ".deflate",
  bzip2: ".bz2",
  snappy: ".snappy",
  lz4: ".lz4",
  zstd: ".zst",
} as const;

export type Compression = keyof typeof EXTENSIONS;

export interface CompressOptions {
  /** Compresses the output. Input is decompressed whenever a file's name has a codec's extension. */
  readonly compress?: Compression;
}

/** For each option, its values, or the `typeof` of them, or `"type"` for a `t` type. */
export type OptionRules = Readonly<Record<string, string | readonly unknown[]>>;

export const COMPRESS_RULE = { compress: Object.keys(EXTENSIONS) };

export function extensionOf({ compress }: CompressOptions): string | undefined {
  return compress && EXTENSIONS[compress];
}

/** A job runs without its types being checked, and a misspelt option must not change its result in silence. */
export function checkOptions(format: string, options: unknown, rules: OptionRules): void {
  const known = (): string => `Its options are ${Object.keys(rules).join(", ")}.`;
  if (typeof options !== "object" || options === null) {
    throw usageError(`${format}() takes an object of options, but was given ${show(options)}.`, known());
  }
  for (const [name, value] of Object.entries(options)) {
    const rule = rules[name];
    if (!rule) throw usageError(`${format}() has no option ${show(name)}.`, known());
    if (value === undefined || rule === "any" || fits(value, rule)) continue;
    throw usageError(
      `The option ${name} of ${format}() cannot be ${show(value)}.`,
      typeof rule === "string" ? `It takes a value of the kind "${rule}".` : `Use one of ${show(rule)}.`,
    );
  }
}

function fits(value: unknown, rule: OptionRules[string]): boolean {
  if (typeof rule !== "string") return rule.includes(value as string);
  if (rule === "type") return isType(value);
  return rule === (Array.isArray(value) ? "array" : typeof value);
}

export function checkWritable(encoding: Encoding): void {
  if (encoding.name === "utf-8") return;
  throw usageError(
    `Output is always UTF-8, but its format has the encoding ${encoding.name}.`,
    "Give the output a format without `encoding`.",
  );
}

export function checkWholeNumber(name: string, value: number | undefined, least: number): void {
  if (value !== undefined && !(Number.isInteger(value) && value >= least))
    throw usageError(`${name} is ${show(value)}, but must be a whole number of ${least} or more.`);
}
