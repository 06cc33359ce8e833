import { existsSync } from "node:fs";
import { usageError } from "../base/errors.ts";

/**
 * Which of Hadoop's own classes a name stands for, whatever its package: the old and the new API have
 * classes of the same name. `setting` is the option or property that gave the name.
 */
export function stockClass<Name extends string>(
  setting: string,
  given: string,
  known: readonly Name[],
): Name {
  const simple = given.trim().replace(/^org\.apache\.hadoop\.([a-z]+\.)*/, "");
  const name = known.find((candidate) => candidate === simple);
  if (name) return name;
  throw usageError(
    `${setting} names ${given}, a class that Howdah does not have.`,
    `It has: ${known.join(", ")}.`,
  );
}

/** Whether a -mapper, -combiner or -reducer is a Java class, and not a command. */
export function isClassName(command: string): boolean {
  return /^([a-z]\w*\.){2,}[A-Z][\w$]+$/.test(command) && !existsSync(command);
}
