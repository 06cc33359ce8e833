type RecordMaker = (values: readonly unknown[]) => unknown;

const makers = new Map<string, RecordMaker>();

/** An object literal is made several times faster than an object that gets its properties one by one. */
export function recordMaker(names: readonly string[]): RecordMaker {
  const literal = names.map((name, at) => `${JSON.stringify(name)}: values[${at}]`).join();
  if (!makers.has(literal)) {
    // oxlint-disable-next-line no-implied-eval -- The names are quoted, so they stay text.
    makers.set(literal, new Function("values", `return {${literal}};`) as RecordMaker);
  }
  return makers.get(literal)!;
}
