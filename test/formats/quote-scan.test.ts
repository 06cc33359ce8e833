import fc from "fast-check";
import { expect, test } from "vitest";
import { scanQuotes } from "../../src/job/formats/quote-scan.ts";

function model(text: string) {
  let [rowsEnd, spansLines, isQuoted] = [0, false, false];
  for (let at = 0; at < text.length; at++) {
    if (text[at] === '"') {
      if (!isQuoted && at > 0 && !',\r\n"'.includes(text[at - 1]!)) return undefined;
      isQuoted = !isQuoted;
    } else if ("\r\n".includes(text[at]!)) {
      if (isQuoted) spansLines = true;
      else rowsEnd = at + 1;
    }
  }
  return { rowsEnd, spansLines };
}

test("the kernel finds the rows that a walk over the characters does", () => {
  const part = fc.oneof(
    {
      arbitrary: fc.constantFrom(",", "\n", "\r\n", "bare,", '"a",', '"a,""b""",', '"two\nlines",'),
      weight: 30,
    },
    fc.constantFrom('"', "x", " "),
  );
  fc.assert(
    fc.property(fc.array(part, { maxLength: 40, size: "max" }), (parts) => {
      expect(scanQuotes(Buffer.from(parts.join("")), ",")).toEqual(model(parts.join("")));
    }),
    { seed: 1, numRuns: 2000 },
  );
});
