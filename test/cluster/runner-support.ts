// Runs the built CLI with each runner, to compare what comes out.
import { createHash } from "node:crypto";
import { readFileSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { CLI, type sandbox } from "../support/sandbox.ts";
import { webhdfs } from "./support.ts";

type Box = ReturnType<typeof sandbox>;
type Counters = Record<string, Record<string, number | string>>;

/** Real Hadoop, with real HDFS, but no containers: many times quicker where YARN is not the point. */
export const WITHOUT_YARN = ["-D", "mapreduce.framework.name=local"];

const digest = (bytes: Buffer) => `${bytes.length} ${createHash("sha256").update(bytes).digest("hex")}`;

export const digests = (tree: Record<string, Buffer>) =>
  Object.fromEntries(Object.entries(tree).map(([name, bytes]) => [name, digest(bytes)]));

export function readTree(folder: string): Record<string, Buffer> {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  const files = names.filter((name) => statSync(join(folder, name)).isFile());
  return Object.fromEntries(files.map((name) => [name, readFileSync(join(folder, name))]));
}

/** Prints and returns the ids of the jobs that went to YARN. */
export function applicationIds(stderr: string): string[] {
  const ids = [...new Set(stderr.match(/application_\d+_\d+/g))];
  for (const id of ids) process.stdout.write(`YARN application ${id}\n`);
  return ids;
}

export function startOnHadoop(box: Box, args: string[], env: NodeJS.ProcessEnv = {}) {
  return box.start(process.execPath, [CLI, ...args, "--runner", "hadoop", "--json"], { env });
}

/** The counters of a run that must have succeeded. */
export async function countersOf(run: ReturnType<Box["howdah"]>): Promise<Counters> {
  const { status, stdout, stderr } = await run;
  expect(status, stderr).toBe(0);
  return (JSON.parse(stdout) as { counters: Counters }).counters;
}

/** What jobs have left in the default staging folder, beside any Node.js that is kept there. */
export async function leftInStaging(): Promise<string[]> {
  const { FileStatuses } = (await (await webhdfs("GET", "/user/root/.howdah", "op=LISTSTATUS")).json()) as {
    FileStatuses: { FileStatus: { pathSuffix: string }[] };
  };
  return FileStatuses.FileStatus.map(({ pathSuffix }) => pathSuffix).filter(
    (name) => !name.startsWith("node-"),
  );
}

/** Rows of a shop, a day and a price whose sums depend on the order of adding. */
export function sales(count: number, seed = 1): string[][] {
  let state = seed;
  const next = (limit: number) => (state = (state * 48_271) % 2_147_483_647) % limit;
  const shops = ["a", "a\0b", "é", "🐘", "B", "tab\tin", ...Array.from({ length: 40 }, (_, n) => `shop${n}`)];
  return Array.from({ length: count }, () => [
    shops[next(shops.length)]!,
    String(next(30)),
    String(next(1e6) / 7 ** next(9)),
  ]);
}
