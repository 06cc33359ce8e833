// Chooses the records that a job is checked on.
import { groupBy, sumOf } from "../base/lists.ts";
import { KIB, MIB } from "../base/units.ts";
import { type Random, seeded } from "./random.ts";
import { canSeek, readPieces } from "./read-pieces.ts";
import { type InputFile, type Piece, type Subject, bytesOf } from "./subject.ts";

const WINDOWS = 8;
const SMALLEST_WINDOW_BYTES = 2 * KIB;
/** Each file costs a task in every run, and a script's task costs a process. */
const MOST_FILES = { streaming: 12, typed: 64 };
const MOST_FIXED_SPLITS = 8;
/** More kinds of file than this are a collection, and not the sides of a join. */
const MOST_JOIN_SIDES = 4;
const SEARCHED_BYTES = 16 * MIB;
const MATCHES_PER_FIELD = 2;
const MATCHED_FIELDS = 12;

export interface Sample {
  /** In input order. */
  readonly pieces: readonly Piece[];
  readonly isWhole: boolean;
}

export interface SampleRequest {
  readonly bytes: number;
  readonly seed: number;
  /** Takes only the start of each file, for a job that cannot bear a gap between records. */
  readonly isGapless?: boolean;
  /** Takes from each kind of file by its size and seeks no matches, so that shares are those of the input. */
  readonly isProportional?: boolean;
}

export async function takeSample(subject: Subject, request: SampleRequest): Promise<Sample> {
  const random = seeded(request.seed);
  const all = subject.files.filter(({ split }) => split.fileBytes > 0);
  const sides = chooseFiles(subject, all);
  const chosen = sides.flat();
  const takesAll = sumOf(chosen, sizeOf) <= request.bytes;
  const isJoin =
    sides.length > 1 &&
    sides.length <= MOST_JOIN_SIDES &&
    !takesAll &&
    !request.isGapless &&
    !request.isProportional;
  const taken = new Map<InputFile, Piece[]>();
  let wanted: Set<string> | undefined;

  for (const side of sides) {
    const weight = request.isProportional ? sumOf(side, sizeOf) / sumOf(chosen, sizeOf) : 1 / sides.length;
    const share = takesAll ? request.bytes : Math.ceil((request.bytes * weight) / side.length);
    for (const file of side) {
      const pieces =
        wanted && sizeOf(file) > share
          ? await readMatching(
              file,
              wanted,
              4 * share,
              Math.ceil(SEARCHED_BYTES / (chosen.length - sides[0]!.length)),
            )
          : await readWindows(file, share, request.isGapless ? undefined : random);
      taken.set(file, pieces.slice(0, (file.recordsPerSplit ?? Infinity) * MOST_FIXED_SPLITS));
    }
    if (isJoin) wanted ??= new Set([...taken.values()].flat().flatMap(fieldsOf));
  }
  const isComplete = (pieces: readonly Piece[] | undefined): boolean => {
    const last = pieces?.at(-1);
    return last
      ? last.endsFile && bytesOf(pieces!) === last.offset + last.bytes.length
      : pieces !== undefined;
  };
  return {
    pieces: all.flatMap((file) => taken.get(file) ?? []),
    isWhole: all.every((file) => isComplete(taken.get(file))),
  };
}

export function sizeOf({ split }: InputFile): number {
  return split.fileBytes;
}

/** Names the kind of record in a file. Among many files, those whose names differ only in digits hold the same. */
export function sideOf({ files }: Subject, { split, input }: InputFile): string {
  const name = `${input} ${split.file}`;
  return files.length <= MOST_JOIN_SIDES ? name : name.replace(/\d+/g, "");
}

/** Some files of each kind, with the largest kind first. */
function chooseFiles(subject: Subject, files: readonly InputFile[]): InputFile[][] {
  const most = MOST_FILES[subject.kind];
  const sides = [...groupBy(files, (file) => sideOf(subject, file)).values()].toSorted(
    (a, b) => sumOf(b, sizeOf) - sumOf(a, sizeOf),
  );
  if (files.length <= most) return sides;
  const firstOfInput = new Set([...groupBy(sides, ([file]) => file!.input).values()].map(([side]) => side!));
  const kept = [...new Set([...firstOfInput, ...sides])].slice(0, most);
  return kept.map((side) => {
    const count = Math.min(side.length, Math.floor(most / kept.length));
    return Array.from({ length: count }, (_, at) => side[Math.floor((at * side.length) / count)]!);
  });
}

/** The file's start, where any header is, and then stretches from all through it. */
async function readWindows(file: InputFile, bytes: number, random: Random | undefined): Promise<Piece[]> {
  const framing = await file.framing();
  const count = Math.min(WINDOWS, Math.floor(bytes / SMALLEST_WINDOW_BYTES));
  if (!random || count < 2 || sizeOf(file) <= bytes || !canSeek(file, framing))
    return readPieces(file, framing, bytes);
  const [windowBytes, stride] = [Math.floor(bytes / count), Math.floor(sizeOf(file) / count)];
  let pieces = await readPieces(file, framing, windowBytes);
  for (let at = 1; at < count; at++) {
    const window = await readPieces(file, framing, windowBytes, at * stride + random(stride - windowBytes));
    const readTo = pieces.at(-1)!.offset;
    pieces = pieces.concat(window.filter(({ offset }) => offset > readTo));
  }
  return pieces;
}

function fieldsOf({ bytes }: Piece): string[] {
  return bytes
    .toString("latin1")
    .split(/[\s,;|:"{}]+/, MATCHED_FIELDS)
    .filter(Boolean);
}

/**
 * The records that share a field with the largest input's sample, so that a join still finds its matches.
 * Which field is the key is not known, so each value is taken a few times in each column.
 */
async function readMatching(
  file: InputFile,
  wanted: ReadonlySet<string>,
  bytes: number,
  searchedBytes: number,
): Promise<Piece[]> {
  const framing = await file.framing();
  if (framing.kind !== "lines") return readPieces(file, framing, bytes);
  const uses = new Map<string, number>();
  let room = bytes;
  return (await readPieces(file, framing, Math.max(searchedBytes, bytes))).filter((piece) => {
    if (room <= 0) return false;
    let isWanted = piece.offset < bytes / WINDOWS;
    fieldsOf(piece).forEach((field, column) => {
      if (!wanted.has(field)) return;
      const used = uses.get(`${column} ${field}`) ?? 0;
      uses.set(`${column} ${field}`, used + 1);
      isWanted ||= used < MATCHES_PER_FIELD;
    });
    if (isWanted) room -= piece.bytes.length;
    return isWanted;
  });
}

/** The first `share` of each file's pieces. */
export function thinned(pieces: readonly Piece[], share: number): Piece[] {
  return [...groupBy(pieces, ({ file }) => file).values()].flatMap((own) =>
    own.slice(0, Math.ceil(own.length * share)),
  );
}
