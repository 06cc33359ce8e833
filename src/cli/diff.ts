import { usageError } from "../base/errors.ts";

export async function run(_args: readonly string[]): Promise<number> {
  throw usageError("howdah diff is not available in this build.");
}
