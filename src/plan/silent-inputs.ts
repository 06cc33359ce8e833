// A join that tests map_input_file against the wrong text drops a whole input, and still succeeds.
import { COUNTER, Counters } from "../base/counters.ts";
import { isFile, readHead } from "../base/files.ts";
import { plural } from "../base/units.ts";
import { splitPathList } from "../storage/glob.ts";
import { displayed, pathWithin, resolveLocation } from "../storage/location.ts";
import type { Location } from "../storage/storage.ts";
import { findShipped } from "../streaming/command.ts";
import type { JobEvent } from "./events.ts";
import type { Plan } from "./plan.ts";

const SCRIPT_BYTES = 262_144;
/** More paths than this come from a wildcard that the shell expanded, and are not the sides of a join. */
const MAX_SIDES = 4;
const MAX_NAMED = 3;

/** Follows a Streaming job, to tell which of its inputs had records and gave none. */
export class SilentInputs {
  readonly #plan: Plan;
  readonly #tasksThatRead = new Set<number>();
  readonly #tasksThatPrinted = new Set<number>();

  constructor(plan: Plan) {
    this.#plan = plan;
  }

  note(event: JobEvent): void {
    if (event.kind !== "attempt-succeeded" || event.attempt.stage !== "map") return;
    const counters = Counters.from(event.counters);
    if (counters.get(COUNTER.mapInputRecords) > 0) this.#tasksThatRead.add(event.attempt.task);
    if (counters.get(COUNTER.mapOutputRecords) > 0) this.#tasksThatPrinted.add(event.attempt.task);
  }

  warning(): string | undefined {
    if ([...this.#tasksThatRead].every((task) => this.#tasksThatPrinted.has(task))) return undefined;
    const filesOf = (tasks: ReadonlySet<number>): Set<Location> =>
      new Set(this.#plan.map.splits.filter(({ task }) => tasks.has(task)).map(({ file }) => file));
    const printed = filesOf(this.#tasksThatPrinted);
    const silent = [...filesOf(this.#tasksThatRead)].filter((file) => !printed.has(file));
    if (silent.length > 0 && looksAtFileName(this.#plan)) {
      return `The mapper printed nothing for ${listed(silent)}. It reads map_input_file, which is a whole URI, such as ${silent[0]}`;
    }
    const inputs = this.#plan.request!.inputs.flatMap(splitPathList).map((path) => resolveLocation(path));
    // A lone mapper may well do its work without printing.
    if (inputs.length > MAX_SIDES || (inputs.length === 1 && !this.#plan.reduce)) return undefined;
    const holdsAny = (input: Location, files: Iterable<Location>): boolean =>
      [...files].some((file) => file === input || pathWithin(input, file) !== undefined);
    const sides = inputs.filter((input) => holdsAny(input, silent) && !holdsAny(input, printed));
    return sides.length > 0 ? `The mapper printed nothing for ${listed(sides)}.` : undefined;
  }
}

function looksAtFileName({ program, shipped }: Plan): boolean {
  if (program.kind !== "streaming") return false;
  return program.sources
    .flatMap(({ mapper }) => (mapper?.kind === "script" ? mapper.argv : []))
    .some((word) => {
      const path = findShipped(word, shipped)?.source ?? word;
      return (isFile(path) ? readHead(path, SCRIPT_BYTES) : word)?.includes("map_input_file");
    });
}

function listed(locations: readonly Location[]): string {
  const rest = locations.length - MAX_NAMED;
  return (
    locations.slice(0, MAX_NAMED).map(displayed).join(", ") +
    (rest > 0 ? ` and ${plural(rest, "other")}` : "")
  );
}
