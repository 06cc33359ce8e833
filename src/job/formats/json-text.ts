/** Spelt out, since V8 then skips through text instead of trying each place. */
const SIXTEEN_DIGITS = new RegExp("\\d".repeat(16));
const LONG_DIGITS = /(?:^|[:,[\s-])\d{16}/;
/** A pattern for a whole string would overflow V8's stack on millions of escapes. */
const ESCAPE_QUOTE_OR_NUMBER = /\\.|"|-?\d[\d.eE+-]*/g;

/** Like JSON.parse, except that an integer which a number would round becomes a bigint. */
export function parseJson(text: string): unknown {
  const value: unknown = JSON.parse(text);
  if (!SIXTEEN_DIGITS.test(text) || !LONG_DIGITS.test(text)) return value;
  let isInString = false;
  const quoted = text.replace(ESCAPE_QUOTE_OR_NUMBER, (token) => {
    if (token === '"') isInString = !isInString;
    const isLarge = !isInString && /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
    return isLarge ? `"${token}"` : token;
  });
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
