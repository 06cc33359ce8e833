// Mistakes that give a wrong result and no error, told from the first lines that a script reads or prints.
import { KIB, shortened } from "../base/units.ts";
import type { Lines } from "../formats/lines.ts";
import { signatureOf } from "../formats/signatures.ts";
import { displayed } from "../storage/location.ts";
import type { Records } from "../wasm/records.ts";
import { type ScriptRun, pipeLines } from "./run-script.ts";
import { warnOnce } from "./warn-once.ts";

const SAMPLE_BYTES = 8 * KIB;
const SHOWN_LENGTH = 60;
/** Prose has a space after its commas. */
const CSV_FIELD = /(?:"(?:[^"]|"")*"(?!, )|[^",\n]*)(,|\n)/gy;
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?$/;

/** Returns what to say of some lines, if anything. */
type Advice = (lines: readonly string[], run: ScriptRun) => string | undefined;

type Topics = Readonly<Record<string, Advice>>;

/** `pipeLines`, with a word on what the first lines show, once the script has succeeded. */
export async function* pipeWithAdvice(run: ScriptRun, input: AsyncIterable<Lines>): AsyncGenerator<Records> {
  const { script, spec, split, context } = run;
  const [read, printed] = [new Sample(run), new Sample(run)];
  const startsFile = script.role === "mapper" && split!.start === 0 && script.inputSeparator === undefined;
  try {
    yield* pipeLines({ ...run, onPrinted: printed.add }, startsFile ? sampled(input, read) : input);
  } finally {
    // This one explains a failure too.
    await warnIfNotText(read.bytes(), run);
  }

  await read.advise({ brokenRows });
  if (script.role === "reducer" || !spec.shuffle) await printed.advise({ trailingTab });
  // The first map task has the largest split, and speaks for the rest.
  else if (script.role === "mapper" && context.attempt.task === 0)
    await printed.advise({ wholeLineKeys, numberKeys });
}

/** The first lines of a stream, however its batches happen to be cut. */
class Sample {
  readonly #run: ScriptRun;
  #text = "";

  constructor(run: ScriptRun) {
    this.#run = run;
  }

  readonly add = ({ start, end }: Lines): void => {
    const room = SAMPLE_BYTES - this.#text.length;
    if (room > 0)
      this.#text += this.#run.context.kernel.bytes.toString("latin1", start, Math.min(end, start + room));
  };

  bytes(): Buffer {
    return Buffer.from(this.#text, "latin1");
  }

  async advise(topics: Topics): Promise<void> {
    const lines = this.bytes().toString().split("\n").slice(0, -1);
    if (lines.length === 0) return;
    for (const [topic, advice] of Object.entries(topics)) {
      const text = advice(lines, this.#run);
      if (text) await warnOnce(this.#run.context, topic, text);
    }
  }
}

async function* sampled(input: AsyncIterable<Lines>, sample: Sample): AsyncGenerator<Lines> {
  for await (const lines of input) {
    sample.add(lines);
    yield lines;
  }
}

async function warnIfNotText(start: Buffer, { split, context }: ScriptRun): Promise<void> {
  const found = signatureOf(start);
  if (!found || found.streamingHint === null) return;
  const text = `${displayed(split!.file)} holds ${found.what}. As on Hadoop, its raw bytes are read as lines.`;
  await warnOnce(context, "notText", `${text} ${found.streamingHint ?? found.hint}`);
}

/** The lines are rows of CSV, all of one width, and a quoted field goes over a line end. */
const brokenRows: Advice = (lines, { split }) => {
  const opener = lines.findIndex((line) => line.includes('"') && line.split('"').length % 2 === 0);
  if (opener < 0) return undefined;
  const widths = new Set<number>();
  let [width, isBroken] = [0, false];
  for (const [field, end] of `${lines.join("\n")}\n`.matchAll(CSV_FIELD)) {
    width++;
    isBroken ||= field.slice(0, -1).includes("\n");
    if (end === ",") continue;
    widths.add(width);
    width = 0;
  }
  if (!isBroken || widths.size !== 1 || widths.has(1)) return undefined;
  return (
    `A quoted CSV field in ${displayed(split!.file)} goes on past line ${opener + 1}. As on Hadoop, each line is a record, ` +
    "so a row may be cut between tasks. Replace such line ends first, or read the file with a typed job's CSV input."
  );
};

/** Rows such as `a,1` and `a,2` were surely meant to share the key `a`. */
const wholeLineKeys: Advice = (lines, run) => {
  const { script, spec } = run;
  const { reducers, partitionsByWholeKey } = spec.shuffle!;
  const groupsRows =
    spec.reducer?.kind === "script" &&
    !spec.reducer.copiesInput &&
    !/\b(uniq|wc)\b/.test(spec.reducer.command);
  if (!groupsRows || !partitionsByWholeKey || (reducers === 1 && script.copiesInput)) return undefined;
  const mark = ownSeparator(lines, run);
  if (mark === undefined || (reducers === 1 && mark === " ")) return undefined;
  const rows = new Set(lines);
  if (new Set([...rows].map((row) => row.split(mark, 1)[0])).size === rows.size) return undefined;
  const effect =
    reducers > 1
      ? "Rows with the same first field may"
      : "With several reducers, rows with the same first field would";
  return (
    `The mapper prints no tab, as in ${shown(lines[0]!)}, so each whole line is a key. ${effect} go to different reducers. ` +
    `Print a tab after the key, or add: ${setting("stream.map.output.field.separator", mark)} ${setting("stream.reduce.input.field.separator", mark)}`
  );
};

const trailingTab: Advice = (lines, run) => {
  const { script, spec } = run;
  const isPlainText = !spec.outputFormat && spec.outputSeparator === "\t";
  const mark = isPlainText && !script.copiesInput ? ownSeparator(lines, run) : undefined;
  if (mark === undefined) return undefined;
  const stage = script.role === "mapper" ? "map" : "reduce";
  return (
    `The ${script.role} prints no tab, as in ${shown(lines[0]!)}, so each output line ends in one, as on Hadoop. ` +
    `To avoid that, add: ${setting(`stream.${stage}.output.field.separator`, mark)} ${setting("mapreduce.output.textoutputformat.separator", mark)}`
  );
};

/** Only a lone reducer's output looks sorted, and so only there can the order surprise. */
const numberKeys: Advice = (lines, { script, spec }) => {
  const { reducers, ordersByBytes } = spec.shuffle!;
  const { separator, keyFields } = script.outputRule;
  if (reducers > 1 || !ordersByBytes || keyFields > 1) return undefined;
  const numbers = lines.map((line) => line.split(separator, 1)[0]!).filter((key) => NUMBER.test(key));
  if (numbers.length < lines.length / 2) return undefined;
  const sorted = numbers.toSorted();
  const late = sorted.findIndex((key, at) => at > 0 && Number(key) < Number(sorted[at - 1]));
  if (late < 0) return undefined;
  return (
    `Keys sort as bytes, as on Hadoop, so ${sorted[late - 1]} comes before ${sorted[late]}. To sort them as numbers, add: ` +
    "-D mapreduce.job.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator " +
    "-D mapreduce.partition.keycomparator.options=-k1,1n"
  );
};

/** What separates the fields of lines that have no tab, if they are rows and not words or prose. */
function ownSeparator(lines: readonly string[], { script }: ScriptRun): string | undefined {
  if (script.outputRule.separator !== "\t" || lines.some((line) => /\t|^[[{<]/.test(line))) return undefined;
  if (lines.every((line) => /^\S+ -?[\d.]+$/.test(line))) return " ";
  return [",", ";", "|"].find((mark) =>
    lines.every((line) => line.includes(mark) && !line.includes(`${mark} `)),
  );
}

function setting(name: string, mark: string): string {
  return `-D ${name}=${mark === "," ? mark : `'${mark}'`}`;
}

function shown(line: string): string {
  return JSON.stringify(shortened(line, SHOWN_LENGTH));
}
