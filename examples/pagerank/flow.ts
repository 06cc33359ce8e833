// PageRank, repeated until no rank moves. Each input line is a page and the pages that it links to.
// howdah run flow.ts -i links.txt -o out
import { flow, job, records, t } from "howdah";

const DAMPING = 0.85;
const TOLERANCE = 0.01;
const MAX_ROUNDS = 30;

const page = t.struct({ name: t.string, rank: t.number, links: t.array(t.string) });

const parse = job({
  name: "parse",
  output: records(page),
  map(line, { write }) {
    const [name = "", ...links] = line.split(" ");
    write({ name, rank: 1, links });
  },
});

const spread = job({
  name: "spread",
  input: records(page),
  output: records(page),
  key: t.string,
  value: t.struct({ share: t.number, own: t.optional(page) }),
  map(own, { emit }) {
    emit(own.name, { share: 0, own });
    for (const link of own.links) emit(link, { share: own.rank / own.links.length });
  },
  reduce(name, values, { write, count }) {
    let rank = 1 - DAMPING;
    let before = { name, rank: 0, links: [] as string[] };
    for (const { share, own } of values) {
      rank += DAMPING * share;
      before = own ?? before;
    }
    if (Math.abs(rank - before.rank) > TOLERANCE) count("Pages", "Moved");
    write({ ...before, rank });
  },
});

const order = job({
  name: "order",
  input: records(page),
  key: t.desc(t.number),
  value: t.string,
  map: ({ name, rank }, { emit }) => emit(Number(rank.toFixed(2)), name),
});

export default flow(async ({ input, run }) => {
  let pages = await run(parse, { input });
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const next = await run(spread, { input: pages });
    await pages.delete();
    pages = next;
    if (pages.counter("Pages", "Moved") === 0) break;
  }
  return run(order, { input: pages });
});
