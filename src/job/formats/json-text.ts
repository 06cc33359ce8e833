/** Spelt out, since V8 then skips through text instead of trying each place. */
const SIXTEEN_DIGITS = new RegExp("\\d".repeat(16));
const LONG_DIGITS = /(?:^|[:,[\s-])\d{16}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Like JSON.parse, except that an integer which a number would round becomes a bigint. */
export function parseJson(text: string): unknown {
  const value: unknown = JSON.parse(text);
  if (!SIXTEEN_DIGITS.test(text) || !LONG_DIGITS.test(text)) return value;
  const quoted = text.replace(STRING_OR_NUMBER, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token,
  );
  return quoted.length === text.length ? value : withBigints(value, JSON.parse(quoted));
}

/** The two are the same JSON, except that `quoted` has the large integers as strings. */
function withBigints(value: unknown, quoted: unknown): unknown {
  if (typeof value === "number" && typeof quoted === "string") return BigInt(quoted);
  if (typeof value !== "object" || value === null) return value;
  const members = value as Record<string, unknown>;
  for (const name of Object.keys(members)) {
    members[name] = withBigints(members[name], (quoted as typeof members)[name]);
  }
  return members;
}
