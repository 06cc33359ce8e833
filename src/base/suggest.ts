/** The known name that `typed` most likely misspells, if any is near enough. */
export async function suggest(
  typed: string,
  known: Iterable<string>,
  maxEdits = 2,
): Promise<string | undefined> {
  const { distance } = await import("fastest-levenshtein");
  const edits = (name: string): number => distance(typed.toLowerCase(), name.toLowerCase());
  return [...known].filter((name) => edits(name) <= maxEdits).toSorted((a, b) => edits(a) - edits(b))[0];
}
