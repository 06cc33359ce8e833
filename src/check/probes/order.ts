import { firstContrast } from "../contrast.ts";
import type { Probe } from "./probe.ts";

export const probeOrder: Probe = async (baseline) => {
  const { subject, schedule, settings } = baseline;
  if (subject.reducers === 0) return { skipped: "the job has no reducers" };
  const tried = "each key's values in input order, reversed, shuffled and sorted";
  const contrast = await firstContrast(baseline, "Values in input order", [
    { label: "Values reversed", schedule: { ...schedule, order: "reversed" } },
    { label: "Values shuffled", schedule: { ...schedule, order: { seed: settings.seed } } },
    { label: "Values sorted", schedule: { ...schedule, order: "sorted" } },
  ]);
  if (!contrast) return { tried, found: [] };

  const isTyped = subject.kind === "typed";
  const why = isTyped
    ? "They come in input order, so renamed files, or an earlier job with other reducers, would change it."
    : "Hadoop sorts keys only, and gives values in any order.";
  // Failing in input order is a fault, whatever was declared.
  const excuse = contrast.outcomes[0].failure ? undefined : subject.orderExcuse;
  const sorting = isTyped
    ? "Put what orders them in a tuple key, and set groupBy. For input order, that is the record's file and offset."
    : "Put what orders them in the key: -D stream.num.map.output.key.fields=2 -D mapreduce.partition.keypartitioner.options=-k1,1 -partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner";
  return {
    tried,
    found: [
      {
        kind: "order-dependent",
        severity: excuse ? "advice" : "fault",
        cause: `The result changes with the order of one key's values. ${excuse ?? why}`,
        fix: excuse
          ? "If that order matters, add a field to the key that breaks ties."
          : `Sort the values in the reducer, or have the shuffle do it. ${sorting}`,
        contrast,
      },
    ],
  };
};
