// The benchmark's command line.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { ENGINES, type EngineName } from "./engines.ts";
import { WORKLOADS, type Workload } from "./workloads.ts";

export interface Options {
  readonly help: boolean;
  readonly workloads: readonly Workload[];
  readonly engines: readonly EngineName[];
  readonly runs: number;
  readonly scale: number;
  readonly dir: string;
}

const PEERS = Object.keys(ENGINES).filter((name): name is EngineName => name !== "howdah");

export const USAGE = `usage: npm run bench -- [OPTIONS]

  --workloads A,B  any of ${Object.keys(WORKLOADS).join(", ")} (default: all)
  --peers A,B      any of ${PEERS.join(", ")}, or none (default: all)
  --peers-only     leave Howdah out
  --runs N         rounds to take the median of (default: 3; the start-up job gets more)
  --scale X        multiply the input sizes, such as by 0.02 for a smoke run (default: 1)
  --dir PATH       where inputs are kept and jobs run (default: .cache/bench)

The exit status is 1 if a command fails or outputs disagree. A missed target or an absent peer is only reported.`;

export function parseOptions(args: string[]): Options {
  const { values } = parseArgs({
    args,
    options: {
      help: { type: "boolean", short: "h", default: false },
      workloads: { type: "string" },
      peers: { type: "string" },
      "peers-only": { type: "boolean", default: false },
      runs: { type: "string", default: "3" },
      scale: { type: "string", default: "1" },
      dir: { type: "string", default: fileURLToPath(new URL("../.cache/bench", import.meta.url)) },
    },
  });
  const runs = parseRuns(values.runs);
  const scale = Number(values.scale);
  if (!Number.isFinite(scale) || scale <= 0) {
    throw new Error(`--scale takes a positive number, not "${values.scale}"`);
  }
  const peers = values.peers === "none" ? [] : choose("--peers", values.peers, PEERS);
  return {
    help: values.help,
    workloads: choose("--workloads", values.workloads, Object.keys(WORKLOADS)).flatMap(
      (name) => WORKLOADS[name] ?? [],
    ),
    engines: values["peers-only"] ? peers : ["howdah", ...peers],
    runs,
    scale,
    dir: resolve(values.dir),
  };
}

export function parseRuns(text: string): number {
  const runs = Number(text);
  if (!Number.isInteger(runs) || runs < 1) throw new Error(`--runs takes a count, not "${text}"`);
  return runs;
}

function choose<Name extends string>(flag: string, list: string | undefined, all: Name[]): Name[] {
  const wanted = list?.split(",") ?? all;
  const unknown = wanted.find((word) => !all.some((name) => name === word));
  if (unknown !== undefined) throw new Error(`${flag} takes any of ${all.join(", ")}, not "${unknown}"`);
  return all.filter((name) => wanted.includes(name));
}
