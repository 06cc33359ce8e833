// Small inputs with the shapes that real jobs meet. Seeded, so every run sees the same bytes.
import { gzipSync } from "node:zlib";
import { seeded } from "../../src/check/random.ts";

const random = seeded(7);
const pick = (items: readonly string[]) => items[random(items.length)]!;
const lines = (count: number, line: (at: number) => string) =>
  Array.from({ length: count }, (_, at) => `${line(at)}\n`).join("");

const WORDS = "the of and river stone Bank bank quiet lamp north seven glass mill road".split(" ");
const CITIES = "oslo lima kyiv pune cork nara baku".split(" ");
const sales = `city,price\n${lines(300, () => `${pick(CITIES)},${1 + random(90)}`)}`;

export const DATA = {
  "text.txt": lines(300, () => Array.from({ length: 2 + random(6) }, () => pick(WORDS)).join(" ")),
  "temps.tsv": lines(400, () => `${pick(CITIES)}\t${random(400) - 100}`),
  "floats.tsv": lines(400, () => `${pick(CITIES)}\t${(random(1e6) / 977).toFixed(4)}`),
  "sales.csv": sales,
  "sales.csv.gz": gzipSync(sales),
  "notes.csv": `city,note\n${lines(200, (at) => `${pick(CITIES)},${at % 9 === 0 ? '"two\nlines"' : pick(WORDS)}`)}`,
  "events.tsv": lines(300, (at) => `u${random(20)}\t${1000 + ((at * 7919) % 300)}\t${pick(WORDS)}`),
  "visits.tsv": lines(300, (at) => `u${Math.floor(at / 10)}\t${pick(WORDS)}`),
  "blocks.txt": lines(60, (at) => `id ${at}\n${pick(WORDS)}\n${pick(WORDS)}\n`),
  "users.tsv": lines(30, (at) => `u${at}\tname${at}`),
  "orders.tsv": lines(200, () => `u${random(30)}\t${pick(WORDS)}\t${random(50)}`),
  "nulls.tsv": lines(1000, (at) => `${at % 10 === 0 ? `k${at}` : "null"}\t1`),
  "docs/a.txt": "river stone",
  "docs/b.txt": "glass mill\n",
  "stop.txt": "the\nof\nand\n",
};

/** Larger than a sample. Made only for the jobs that read them. */
export const LARGE_DATA: Record<string, () => string> = {
  "many.tsv": () => lines(1_000_000, (at) => `k${at % 5000}\t${at}`),
  "many-users.tsv": () => lines(40_000, (at) => `u${at}\tname${at}`),
  "many-orders.tsv": () => lines(150_000, (at) => `u${(at * 7919) % 40_000}\titem\t${at % 50}`),
};
