// Job files for the parity suite. A YARN job is costly, so each step packs in many features.

export const EVERYTHING = String.raw`
import { readFileSync } from "node:fs";
import { shout } from "shout";
import {
  blocks, chain, count, csv, flow, job, join, jsonLines, lines, mean, outputOf, records, sequenceFile, sum, t, topK, tsv, wholeFiles,
} from "howdah";

const sale = t.struct({ shop: t.string, day: t.int, price: t.number });

const gather = job({
  name: "gather",
  key: t.tuple(t.string, t.desc(t.int)),
  value: t.number,
  groupBy: 1,
  reducers: 3,
  // The last partition stays empty.
  partition: ([shop]) => shop.length % 2,
  inputs: {
    table: {
      input: csv({ columns: { shop: t.string, day: t.int, price: t.number } }),
      map({ shop, day, price }, { emit, outputs, file, offset }) {
        emit([shop, day], price);
        if (day === 7) outputs.seen.write(file, offset, new Date(price * 1e6).toString());
      },
    },
    events: {
      input: chain(jsonLines()).filter((event) => event.day > 1),
      map: ({ shop, day, price }, { emit }) => emit([shop, day], price),
    },
    notes: { input: blocks(), map: (block, { emit }) => emit([block[0], block.length], 0.1) },
    blobs: { input: wholeFiles({ as: "bytes" }), map: ({ content }, { outputs }) => outputs.raw.write(content) },
  },
  output: records(sale),
  outputs: {
    seen: tsv({ compress: "gzip" }),
    raw: records(t.bytes),
    bz: csv({ compress: "bzip2" }),
    zst: jsonLines({ compress: "zstd" }),
    lz: tsv({ compress: "lz4" }),
    seq: sequenceFile({ key: t.string, value: t.number, compress: "snappy" }),
  },
  setup({ count, stage, task }) {
    count("Tasks", stage + task);
  },
  reduce([shop], prices, { write, outputs, count, sideFile, args, settings }) {
    let day = 0;
    for (const price of prices) {
      write({ shop, day: day++, price });
      count("Past Hadoop's limits, with commas", "n".repeat(70) + (day % 150));
    }
    outputs.bz.writeTo("by/" + (day % 3), shout(shop), readFileSync(sideFile("side/rate"), "utf8"));
    outputs.zst.write({ shop, args, colour: settings.colour });
    outputs.lz.write(shop, day);
    outputs.seq.write(shop, day / 3);
  },
});

const totals = job({
  name: "totals",
  input: outputOf(gather),
  key: t.string,
  value: t.number,
  output: sequenceFile({ key: t.string, value: t.json() }),
  map: ({ shop, price }, { emit }) => emit(shop, price),
  reduce: { total: sum, mean, count, best: topK(2) },
});

const sides = (broadcast) => ({
  key: t.string,
  kind: "right",
  left: { input: outputOf(totals), value: t.number, broadcast, map([shop, { total }], { emit, count }) {
    count("Joined", "Shops");
    if (shop !== "a") emit(shop, total);
  } },
  right: { input: lines(), value: t.int, map: (shop, { emit, offset }) => emit(shop, offset) },
  match: (shop, total, offset, { write }) => write(shop, total, offset),
});
const [shuffled, broadcast] = [join({ ...sides(false), totalOrder: true, reducers: 2 }), join(sides(true))];

export default flow(async ({ inputs, run, streaming }) => {
  const named = Object.fromEntries(["table", "events", "notes", "blobs"].map((name) => [name, inputs(name)]));
  const all = await run(gather, named);
  const sums = await run(totals, { input: all });
  const pair = { left: sums, right: inputs("wanted") };
  const [joined, looked] = await Promise.all([run(shuffled, pair), run(broadcast, pair)]);
  const cut = await streaming({ input: joined, mapper: "cut -f 1,2", reducers: 0 });
  return { all, sums, joined, looked, cut };
});
`;

/** The first attempt of map task 1 says on which node it runs, and never ends. */
export const STRAGGLER = String.raw`
import { existsSync, writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { job, jsonLines, t } from "howdah";

export default job({
  input: jsonLines(),
  key: t.string,
  value: t.number,
  reducers: 2,
  async setup({ stage, task, settings, write, count, heartbeat }) {
    write(stage, task);
    count("Tasks", stage);
    if (stage !== "map" || task !== 1 || !settings.marker || existsSync(settings.marker)) return;
    writeFileSync(settings.marker, process.env.NM_PORT + " " + process.execPath + "\n");
    for (;;) await setTimeout(500).then(heartbeat);
  },
  map: ([shop, , price], { emit }) => emit(shop, Number(price)),
  combine(shop, prices, { emit }) {
    emit(shop, [...prices].reduce((a, b) => a + b));
  },
  reduce: (shop, prices, { write }) => write(shop, ...prices),
});
`;
