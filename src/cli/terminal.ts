import picocolors from "picocolors";

export const isTerminal = process.stderr.isTTY === true && process.env.TERM !== "dumb";

/** Decided here, because the library alone would colour a pipe whenever CI is set. */
export const colours = picocolors.createColors(isTerminal && !process.env.NO_COLOR);

/** Text from a script or a file name, with no control characters to move the cursor or recolour the screen. */
export function printable(text: string): string {
  return text.replace(/(?!\t)\p{Cc}/gu, (char) => `\\x${char.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

export function warningLine(text: string): string {
  return `${colours.yellow("Note:")} ${printable(text)}`;
}

export function printLines(lines: readonly string[]): void {
  if (lines.length > 0) process.stderr.write(`${lines.join("\n")}\n`);
}
