import fc from "fast-check";
import { expect, test } from "vitest";
import { isoText, parseDate } from "../../src/job/formats/date-text.ts";

const RUNS = { seed: 1, numRuns: 3000 };
const anyDate = fc.date({ noInvalidDate: true });
const fourDigitYear = fc.date({
  min: new Date("0000-01-02"),
  max: new Date("9999-12-30"),
  noInvalidDate: true,
});

test("a date is written as toISOString writes it, and read back", () => {
  fc.assert(
    fc.property(fc.oneof(anyDate, fourDigitYear), (date) => {
      expect(isoText(date)).toBe(date.toISOString());
      expect(parseDate(isoText(date), undefined)).toEqual(date);
    }),
    RUNS,
  );
});

test("ISO text is read as JavaScript reads it, but in UTC if it has no zone", () => {
  const fraction = fc.constantFrom("", ".5", ".25", ".125", ".123456");
  const zone = fc.constantFrom("", "Z", "+00:00", "+05:45", "-23:59");
  fc.assert(
    fc.property(fourDigitYear, fc.constantFrom("T", " "), fraction, zone, (date, gap, part, offset) => {
      const [day, time] = date.toISOString().slice(0, 19).split("T");
      expect(parseDate(day!, undefined)).toEqual(new Date(day!));
      expect(parseDate(day + gap + time + part + offset, undefined)).toEqual(
        new Date(`${day}T${time}${part}${offset || "Z"}`),
      );
    }),
    RUNS,
  );
});

test.each([
  "2025-02-29",
  "2025-13-01",
  "2025-00-10",
  "2025-04-31T00:00:00Z",
  "2025-07-31T24:00:00",
  "2025-07-31 10:60:00",
])("%s is no date", (text) => expect(parseDate(text, undefined)).toBeUndefined());
