import type { Definition, JoinSide, UserFunction } from "../definition.ts";
import type { RowWriter } from "../formats/format.ts";
import { snapshot } from "./snapshot.ts";
import { isPromise } from "./user-error.ts";

type Append = (data: string | Uint8Array) => void;
type Writer = RowWriter<readonly unknown[]>;

/** A call may write without end, so past this many its rows go to their files. */
const MAX_HELD_ROWS = 10_000;

/** Keeps what a call of `map` writes until it returns, so that a record that is then skipped leaves no rows. */
export class HeldRows {
  private held: (() => void)[] | undefined;
  private readonly scope: () => { rows: number };

  constructor(scope: () => { rows: number }) {
    this.scope = scope;
  }

  /** The job, with each call of its mappers made all or nothing. */
  guardMappers(definition: Definition): Definition {
    const sources = definition.sources.map((source) => ({ ...source, map: this.guard(source.map) }));
    const guarded = (side: JoinSide): JoinSide => sources.find(({ name }) => name === side.name) as JoinSide;
    const { join } = definition;
    return {
      ...definition,
      sources,
      join: join && { ...join, held: guarded(join.held), streamed: guarded(join.streamed) },
    };
  }

  /** Unless the file `isKeptEmpty`, it is opened for its first row, since a skipped record must leave no folder either. */
  wrap(start: (append: Append) => Writer, open: () => Append, isKeptEmpty: boolean): Writer {
    let append = isKeptEmpty ? open() : undefined;
    const header: (string | Uint8Array)[] = [];
    const writer = start((data) => (append ? append(data) : void header.push(snapshot(data))));
    const hold = (put: () => void): void => {
      const write = (): void => {
        if (!append) {
          append = open();
          for (const data of header) append(data);
        }
        put();
      };
      if (!this.held) write();
      else if (this.held.push(write) > MAX_HELD_ROWS) this.release();
    };
    return {
      ...writer,
      write(row) {
        // A chain may keep no row, and the file is made all the same.
        if (!append) hold(() => undefined);
        writer.stage(row, hold);
      },
    };
  }

  private guard(map: UserFunction): UserFunction {
    let rowsBefore = 0;
    const drop = (error: unknown): never => {
      if (this.held) this.scope().rows = rowsBefore;
      this.held = undefined;
      throw error;
    };
    return (record, context) => {
      this.held = [];
      rowsBefore = this.scope().rows;
      try {
        const result = map(record, context);
        return isPromise(result) ? result.then(() => this.release(), drop) : this.release();
      } catch (error) {
        return drop(error);
      }
    };
  }

  private release(): void {
    const { held = [] } = this;
    this.held = undefined;
    for (const write of held) write();
  }
}
