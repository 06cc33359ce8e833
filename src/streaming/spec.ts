import type { KeyRule } from "../formats/text-records.ts";

export type Role = "mapper" | "combiner" | "reducer";

export interface Script {
  readonly role: Role;
  /** As the user wrote it. */
  readonly command: string;
  /** The program, found, and its arguments. */
  readonly argv: readonly [string, ...string[]];
  /** The system's `cat`, given text that it cannot change: no process is needed. */
  readonly copiesInput: boolean;
  /** Goes between key and value on its stdin. Absent if it gets values alone. */
  readonly inputSeparator?: string;
  readonly outputRule: KeyRule;
}

/** A Streaming job's user code and text formats, as plain data. */
export interface StreamingSpec {
  readonly kind: "streaming";
  readonly mapper?: Script;
  readonly combiner?: Script;
  readonly reducer?: Script;
  /** Replaces line ends in the input. */
  readonly recordDelimiter?: string;
  readonly outputSeparator: string;
  /** The extension of the output's codec. */
  readonly outputCodec?: string;
  readonly failsOnNonZeroExit: boolean;
  readonly reporterPrefix: string;
  /** The job's properties as variables, then `-cmdenv`, which also outranks a task's own. */
  readonly properties: Readonly<Record<string, string>>;
  readonly commandEnvironment: Readonly<Record<string, string>>;
  /** Where the job was started, for telling the user about files that were not shipped. */
  readonly launchFolder: string;
}
