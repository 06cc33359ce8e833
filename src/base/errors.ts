export type FailureKind =
  /** The command line or a setting is wrong. */
  | "usage"
  /** An input or the output cannot be used, so nothing was started. */
  | "submission"
  /** The job started and did not finish. */
  | "job"
  | "interrupted";

/** Why something stopped, as plain data that can cross a process boundary. */
export interface Failure {
  readonly kind: FailureKind;
  /** The cause, in a sentence. */
  readonly message: string;
  /** Where it happened, such as a file and a position. */
  readonly place?: string;
  /** The record, or the line of code, at that place. */
  readonly record?: string;
  /** The frames of a stack that lie in the user's own code. */
  readonly trace?: readonly string[];
  /** The end of what the user's own code wrote to stderr. */
  readonly log?: readonly string[];
  /** What to do next. */
  readonly hints?: readonly string[];
  /** Absent if another attempt of the task may simply pass. */
  readonly retry?: "never" | "with-fewer-tasks";
  /** The task's own code and data are not at fault, so no job may go on without the task or a record of it. */
  readonly isExternal?: true;
  /** The map output that turned out to be missing or damaged. */
  readonly lostSpill?: string;
}

export class HowdahError extends Error {
  readonly failure: Failure;

  constructor(failure: Failure) {
    super(failure.message);
    this.name = "HowdahError";
    this.failure = failure;
  }
}

export function usageError(message: string, ...hints: string[]): HowdahError {
  return new HowdahError({ kind: "usage", message, hints });
}

export function submissionError(message: string, ...hints: string[]): HowdahError {
  return new HowdahError({ kind: "submission", message, hints });
}

/** A fault that any other attempt would meet too, so the task is not tried again. */
export function jobError(message: string, ...hints: string[]): HowdahError {
  return new HowdahError({ kind: "job", message, hints, retry: "never" });
}

/** The job as a whole is past a limit, so leaving out the record or the task that met it would mend nothing. */
export function jobLimitError(message: string, ...hints: string[]): HowdahError {
  return new HowdahError({ kind: "job", message, hints, retry: "never", isExternal: true });
}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

const FREE_SPACE =
  "Free some space on that disk. A job's temporary files go to TMPDIR, or to -D mapreduce.cluster.local.dir=FOLDER.";
const SYSTEM_HINTS: Readonly<Record<string, string>> = {
  ENOSPC: FREE_SPACE,
  EDQUOT: FREE_SPACE,
  EFBIG: "Raise the limit on file size (ulimit -f).",
  EACCES: "Check the permissions of that path and of the folders above it.",
  EROFS: "Choose a folder that can be written.",
  ELOOP: "A link in that path leads back to itself. Remove the link, or use another path.",
  ENAMETOOLONG: "Use a shorter path. Most disks allow 255 bytes for each name in it.",
  EIO: "Check the disk, and run the job again.",
  EMFILE: "Raise the limit on open files (ulimit -n), or use fewer --workers.",
};

/** Describes anything thrown. An error of the system gets `kind`, and a next step where one is known. */
export function toFailure(error: unknown, kind: FailureKind = "job"): Failure {
  if (error instanceof HowdahError) return error.failure;
  const message = error instanceof Error ? error.message : String(error);
  const code = errorCode(error);
  const hint = code
    ? SYSTEM_HINTS[code]
    : "This looks like a fault in Howdah. Please report it, with the command.";
  const lasts = code !== undefined && code in SYSTEM_HINTS && code !== "EMFILE" && code !== "EIO";
  return { kind, message, hints: hint ? [hint] : [], isExternal: true, ...(lasts && { retry: "never" }) };
}

/** Adds a place to an error that has none. */
export function placed(error: unknown, place: string): HowdahError {
  return new HowdahError({ place, ...toFailure(error) });
}

/** A failure as plain text: the cause first, the next steps last. */
export function failureLines({
  message,
  place,
  record,
  trace = [],
  log = [],
  hints = [],
}: Failure): string[] {
  return [
    message,
    ...(place ? [`Where: ${place}`] : []),
    ...(record === undefined ? [] : [`> ${record}`]),
    ...trace,
    ...log,
    ...hints,
  ];
}

/** For checks made before anything starts: an error of the system there refuses the job. */
export function refusing<Result>(check: Promise<Result>): Promise<Result> {
  return check.catch((error: unknown) => {
    throw new HowdahError(toFailure(error, "submission"));
  });
}

/** For tidying up or taking a look, which must not fail a job. A failure gives undefined. */
export function unfailing<Result>(act: () => Result): Result | undefined {
  try {
    return act();
  } catch {
    return undefined;
  }
}
