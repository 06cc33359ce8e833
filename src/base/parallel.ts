/** Works on at most `width` items at once. After a failure no more are started, and it is thrown once all have stopped. */
export async function inParallel<Item>(
  items: Iterable<Item>,
  width: number,
  work: (item: Item) => Promise<unknown>,
): Promise<void> {
  const waiting = [...items].toReversed();
  const errors: unknown[] = [];
  async function lane(): Promise<void> {
    while (waiting.length > 0 && errors.length === 0)
      await work(waiting.pop()!).catch((error: unknown) => errors.push(error));
  }
  await Promise.all(Array.from({ length: Math.min(width, waiting.length) }, lane));
  if (errors.length > 0) throw errors[0];
}

/** Like Promise.all, but nothing is still running when it rejects. */
export async function allFinished<T>(work: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
