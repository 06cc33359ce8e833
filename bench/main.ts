// `npm run bench`: times Howdah against its peers. The table goes to stdout, and progress to stderr.
import { type Contest, runContest } from "./contest.ts";
import { ENGINES } from "./engines.ts";
import { type Options, parseOptions, USAGE } from "./options.ts";
import { report } from "./report.ts";

async function benchmark(options: Options): Promise<string> {
  // Finding an engine may install it, so only those with work to do are looked for.
  const needed = options.engines.filter((name) => options.workloads.some(({ args }) => args[name]));
  const engines = new Map(needed.map((name) => [name, ENGINES[name]()]));
  const contests: Contest[] = [];
  for (const workload of options.workloads) contests.push(await runContest(workload, engines, options));
  return report(contests, engines, options.scale);
}

try {
  const options = parseOptions(process.argv.slice(2));
  console.log(options.help ? USAGE : await benchmark(options));
} catch (error) {
  process.stderr.write(`bench: ${error instanceof Error ? error.message : String(error)}\n`);
  process.exitCode = 1;
}
