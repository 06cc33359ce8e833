// Takes whole records from parts of a file.
import { readFully } from "../base/bytes.ts";
import { placed, submissionError } from "../base/errors.ts";
import { KIB, MIB, formatBytes } from "../base/units.ts";
import { codecOf } from "../codecs/codec.ts";
import type { Split } from "../formats/split.ts";
import { openDecoded, openRange } from "../formats/text-split.ts";
import { displayed } from "../storage/location.ts";
import type { Framing, InputFile, Piece } from "./subject.ts";

const LARGEST_RECORD_BYTES = 64 * MIB;
const RANGES = 64;
const QUOTE = 0x22;

type LineFraming = Extract<Framing, { kind: "lines" }>;

/** Up to `bytes` of the decoded file. Only a file that is not compressed can be read from a `start`. */
export async function readHead({ file, fileBytes }: Split, bytes: number, start = 0): Promise<Buffer> {
  try {
    await using source = await openDecoded(file, start, fileBytes);
    const buffer = Buffer.allocUnsafe(codecOf(file) ? bytes : Math.min(bytes, fileBytes - start));
    return buffer.subarray(0, await readFully(source, () => buffer));
  } catch (error) {
    throw placed(error, displayed(file));
  }
}

/** Where each record after `from` ends. */
export function cutLines(content: Buffer, { end, isQuoted }: LineFraming, from: number): number[] {
  const ends: number[] = [];
  let [at, isInQuotes] = [from, false];
  for (const { index, 0: mark } of content.toString("latin1", from).matchAll(end)) {
    const next = from + index + mark.length;
    if (isQuoted) for (; at < next; at++) if (content[at] === QUOTE) isInQuotes = !isInQuotes;
    if (!isInQuotes) ends.push(next);
  }
  return ends;
}

/** Whether records can be found from the middle of the file. */
export function canSeek(file: InputFile, framing: Framing): boolean {
  return framing.kind === "lines" && !framing.isQuoted && !codecOf(file.split.file);
}

/** The whole records in about `bytes` of a file. From its start, there is at least one. */
export async function readPieces(
  file: InputFile,
  framing: Framing,
  bytes: number,
  start = 0,
): Promise<Piece[]> {
  if (framing.kind === "ranges") return readRanges(file, bytes);
  for (let wanted = bytes; wanted <= Math.max(bytes, LARGEST_RECORD_BYTES); wanted *= 4) {
    const content = await readHead(file.split, wanted + 1, start);
    const isAll = content.length <= wanted;
    const topBytes = framing.kind === "lines" && start === 0 ? framing.topBytes : 0;
    const cuts =
      framing.kind === "lines"
        ? [topBytes, ...cutLines(content, framing, topBytes)]
        : await framing.cut(content);
    // A window starts within a record, and one that ends in CR may be half way through a line end.
    const inner = cuts.filter((cut) => cut > 0 && cut < content.length);
    const bounds = [
      ...(start === 0 ? [0] : []),
      ...inner,
      ...(isAll && content.length > 0 ? [content.length] : []),
    ];
    if (bounds.length < 2 && !isAll && start === 0) continue;
    return bounds.slice(1).map((end, at) => ({
      file,
      offset: start + bounds[at]!,
      bytes: content.subarray(bounds[at], end),
      endsFile: isAll && end === content.length,
      isText: framing.kind === "lines" || !content.subarray(0, KIB).includes(0),
    }));
  }
  throw tooLarge(file);
}

async function readRanges(file: InputFile, bytes: number): Promise<Piece[]> {
  const { file: location, fileBytes } = file.split;
  const isOne = codecOf(location) !== undefined;
  if (isOne && fileBytes > LARGEST_RECORD_BYTES) throw tooLarge(file);
  const content = Buffer.allocUnsafe(isOne ? fileBytes : Math.min(bytes, fileBytes));
  await using source = openRange(location, 0, content.length, async () => undefined);
  await readFully(source, () => content);
  const step = isOne ? Math.max(content.length, 1) : Math.max(Math.ceil(content.length / RANGES), 16);
  return Array.from({ length: Math.ceil(content.length / step) }, (_, at) => ({
    file,
    offset: at * step,
    bytes: content.subarray(at * step, (at + 1) * step),
    endsFile: (at + 1) * step >= fileBytes,
    isText: false,
  }));
}

function tooLarge({ split }: InputFile): Error {
  return submissionError(
    `${displayed(split.file)} cannot be sampled: it has no place to cut in its first ${formatBytes(LARGEST_RECORD_BYTES)}.`,
    "Check the job on a smaller file of the same kind.",
  );
}
