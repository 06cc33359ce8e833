// How each input file of a Streaming job is cut, read and mapped.
import { usageError } from "../base/errors.ts";
import type { Configuration } from "../config/configuration.ts";
import { describeTypes } from "../formats/record-types.ts";
import { displayed } from "../storage/location.ts";
import type { FileInfo } from "../storage/storage.ts";
import type { MapSource } from "../streaming/spec.ts";
import type { PlannedSplit } from "./plan.ts";
import { cutFiles, numberSplits } from "./splits.ts";
import { type InputGroup, type Reading, lineReading } from "./streaming-reading.ts";
import type { PlannedStep, RecordShape, StepPlanner } from "./streaming-scripts.ts";

export interface PlannedSources extends RecordShape {
  readonly sources: readonly MapSource[];
  readonly splits: readonly PlannedSplit[];
}

export async function planSources(
  files: readonly FileInfo[],
  mapper: string | undefined,
  conf: Configuration,
  steps: StepPlanner,
): Promise<PlannedSources> {
  const whole = { files, mapper, formatClass: conf.get("mapred.input.format.class") };
  const groups = conf.entries().some(([name]) => name.startsWith("howdah.input."))
    ? await (await import("./streaming-named-inputs.ts")).namedInputs(whole, conf)
    : [whole];
  const planned: (PlannedStep & Pick<Reading, "format" | "splits">)[] = [];
  for (const group of groups) {
    for (const reading of await readingsOf(group, conf)) {
      const { format, splits } = reading;
      planned.push({ format, splits, ...(await steps.plan("mapper", group.mapper, reading)) });
    }
  }

  const first = planned[0]!;
  const odd = planned.find(({ types }) => describeTypes(types) !== describeTypes(first.types));
  if (odd) {
    const [one, other] = [first, odd].map(
      ({ splits: [split], types }) =>
        `${split ? displayed(split.file) : "an empty input"} gives ${describeTypes(types)}`,
    );
    throw usageError(
      `The map output would be of mixed types: ${one}, but ${other}.`,
      "Pass every input through a script, such as -mapper cat, or read with SequenceFileAsTextInputFormat.",
    );
  }
  return {
    sources: planned.map(({ format, step }) => ({ format, mapper: step })),
    splits: numberSplits(
      planned.flatMap(({ splits }, source) =>
        source === 0 ? splits : splits.map((split) => ({ ...split, source })),
      ),
    ),
    types: first.types,
    hasPlainLines: planned.every(({ hasPlainLines }) => hasPlainLines),
  };
}

async function readingsOf(group: InputGroup, conf: Configuration): Promise<Reading[]> {
  if (group.formatClass === undefined && conf.get("stream.inputreader") === undefined) {
    return [{ ...lineReading(cutFiles(group.files, conf), conf), isTextInput: true }];
  }
  return (await import("./streaming-formats.ts")).readFormat(group, conf);
}
