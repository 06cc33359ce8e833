// A process has one set of store settings, so runs that need different ones take turns.
import { once } from "node:events";
import { HowdahError } from "../base/errors.ts";
import { Configuration } from "../config/configuration.ts";
import { currentName } from "../config/old-names.ts";
import { isStoreProperty, setStoreSettings } from "../config/store-settings.ts";
import { INTERRUPTED } from "../runners/local/run-stage.ts";

let turn: { readonly settings: string; readonly end: AbortController; runs: number } | undefined;

export async function takeTurn(
  pairs: readonly (readonly [name: string, value: string])[],
  signal: AbortSignal,
): Promise<Disposable> {
  const settings = JSON.stringify(pairs.filter(([name]) => isStoreProperty(currentName(name.trim()))));
  while (turn && turn.settings !== settings) {
    if (signal.aborted) throw new HowdahError(INTERRUPTED);
    await once(AbortSignal.any([signal, turn.end.signal]), "abort");
  }
  const own = (turn ??= { settings, end: new AbortController(), runs: 0 });
  own.runs++;
  return {
    [Symbol.dispose]() {
      if (--own.runs > 0) return;
      // The programs that the caller starts later must not inherit its keys.
      setStoreSettings(new Configuration());
      turn = undefined;
      own.end.abort();
    },
  };
}
