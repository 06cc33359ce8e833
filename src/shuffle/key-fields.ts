import { usageError } from "../base/errors.ts";
import { type Kernel, Region } from "../wasm/kernel.ts";

/** One `-k` of Hadoop's key field classes. Positions count from 1; an end of 0 means "to the end". */
export interface KeySpec {
  readonly startField: number;
  readonly startByte: number;
  readonly endField: number;
  readonly endByte: number;
  readonly numeric: boolean;
  readonly reverse: boolean;
}

export interface KeyFields {
  readonly separator: string;
  readonly specs: readonly KeySpec[];
}

export const WHOLE_KEY: KeySpec = {
  startField: 1,
  startByte: 1,
  endField: 0,
  endByte: 0,
  numeric: false,
  reverse: false,
};

const NUMBER = String.raw`\+?(\d{1,9})`;
const POSITION = String.raw`${NUMBER}(?:\.${NUMBER})?([nr]*)`;
const SPEC = new RegExp(`^${POSITION}(?:,${POSITION})?$`);

export interface ParsedKeySpecs {
  readonly specs: readonly KeySpec[];
  /** Words that Hadoop passes over, such as `-rn`. */
  readonly ignored: readonly string[];
}

/** Reads options such as `-k1,1 -k2,2nr` as Hadoop's KeyFieldHelper does. `setting` is named in errors. */
export function parseKeySpecs(options: string, setting: string): ParsedKeySpecs {
  const specs: KeySpec[] = [];
  const ignored: string[] = [];
  const global = { numeric: false, reverse: false };
  const words = options.split(/[ \t\n\r\f]+/).filter(Boolean);
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (word === "-n" || word === "-nr") global.numeric = true;
    if (word === "-r" || word === "-nr") global.reverse = true;
    const text = word === "-k" ? words.shift() : word.startsWith("-k") ? word.slice(2) : undefined;
    if (text !== undefined) specs.push(parseSpec(text, setting));
    else if (!["-n", "-r", "-nr"].includes(word)) ignored.push(word);
  }
  if (specs.length === 0 && options !== "") specs.push(WHOLE_KEY);
  return {
    specs: specs.map((spec) => (spec.numeric || spec.reverse ? spec : { ...spec, ...global })),
    ignored,
  };
}

function parseSpec(text: string, setting: string): KeySpec {
  const [, startField, startByte = "1", startFlags, endField = "0", endByte = "0", endFlags = ""] =
    SPEC.exec(text) ?? [];
  if (startField === undefined || Number(startByte) === 0) {
    throw usageError(
      `${setting} has the key "-k${text}", which cannot be read.`,
      "A key is -kFIELD[.BYTE][nr][,FIELD[.BYTE][nr]], counting from 1, as in -k2,2nr.",
    );
  }
  const flags = startFlags + endFlags;
  return {
    startField: Number(startField),
    startByte: Number(startByte),
    endField: Number(endField),
    endByte: Number(endByte),
    numeric: flags.includes("n"),
    reverse: flags.includes("r"),
  };
}

/** The table that kernel/key-fields.ts reads, followed by the separator. */
export function keyFieldTable(kernel: Kernel, { separator, specs }: KeyFields): Region {
  const separatorBytes = Buffer.from(separator);
  const rows = specs.flatMap((spec) => [
    spec.startField,
    spec.startByte,
    spec.endField,
    spec.endByte,
    Number(spec.numeric) + 2 * Number(spec.reverse),
  ]);
  const tableBytes = 4 * (3 + rows.length);
  const table = new Region(kernel, tableBytes + separatorBytes.length);
  kernel.words.set([table.start + tableBytes, separatorBytes.length, specs.length, ...rows], table.start / 4);
  kernel.bytes.set(separatorBytes, table.start + tableBytes);
  return table;
}
