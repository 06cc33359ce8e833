import { type HowdahError, jobError } from "../base/errors.ts";
import { MIB } from "../base/units.ts";

export function cutShort(format: string): HowdahError {
  return jobError(`The ${format} data ends too soon.`, "The file is cut short: copy or download it again.");
}

export function damaged(format: string, reason: string): HowdahError {
  return jobError(
    `The ${format} data is damaged (${reason}).`,
    "Copy the file again or, if it is not compressed, take the extension off its name.",
  );
}

export function tooLarge(format: string, maxBytes: number): HowdahError {
  return jobError(
    `A block of ${format} data is larger than the limit of ${Math.ceil(maxBytes / MIB)} MiB.`,
    "If the file is not damaged, write it again with smaller blocks or records.",
  );
}
