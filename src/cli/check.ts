import { usageError } from "../base/errors.ts";

export async function run(_args: readonly string[]): Promise<number> {
  throw usageError("howdah check is not available in this build.");
}
