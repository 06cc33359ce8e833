// A worker starts with a few variables changed for its own sake, and puts the user's back for the user's code.
import { HUGE_PAGES_TUNABLE } from "../../storage/local-direct-memory.ts";

/** JSON pairs of a name and the user's value, which is null if it was not set. */
const USER_VARIABLES = "HOWDAH_USER_VARIABLES";

export function workerVariables(mayUseTls: boolean): NodeJS.ProcessEnv {
  const changed = {
    // A later entry wins, so the user's own choice does.
    GLIBC_TUNABLES: [HUGE_PAGES_TUNABLE, process.env.GLIBC_TUNABLES].filter(Boolean).join(":"),
    // Node 20 parses these as it starts, which can take longer than all the rest of its start.
    ...(mayUseTls ? {} : { NODE_EXTRA_CA_CERTS: undefined }),
  };
  const users = Object.keys(changed).map((name) => [name, process.env[name] ?? null]);
  return { ...process.env, ...changed, [USER_VARIABLES]: JSON.stringify(users) };
}

export function restoreUserVariables(): void {
  const users = JSON.parse(process.env[USER_VARIABLES] ?? "[]") as [string, string | null][];
  for (const [name, value] of users) {
    if (value === null) delete process.env[name];
    else process.env[name] = value;
  }
  delete process.env[USER_VARIABLES];
}
