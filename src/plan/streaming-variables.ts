// The properties that a job's scripts find in their environment.
import type { Configuration } from "../config/configuration.ts";
import { isTaskProperty, variableName } from "../streaming/variables.ts";

/** Linux refuses a variable over 128 KiB, and a long list of inputs gets there. */
const MAX_VARIABLE_LENGTH = 32_000;

/** Those of Hadoop's defaults that say something about the job, and so that a script might read. */
const DEFAULTS: Readonly<Record<string, string>> = {
  "io.file.buffer.size": "4096",
  "mapred.input.format.class": "org.apache.hadoop.mapred.TextInputFormat",
  "mapred.output.format.class": "org.apache.hadoop.mapred.TextOutputFormat",
  "mapreduce.input.fileinputformat.split.minsize": "0",
  "mapreduce.input.lineinputformat.linespermap": "1",
  "mapreduce.job.queuename": "default",
  "mapreduce.map.cpu.vcores": "1",
  "mapreduce.map.maxattempts": "4",
  "mapreduce.map.memory.mb": "-1",
  "mapreduce.map.output.compress": "false",
  "mapreduce.output.fileoutputformat.compress": "false",
  "mapreduce.output.fileoutputformat.compress.codec": "org.apache.hadoop.io.compress.DefaultCodec",
  "mapreduce.output.fileoutputformat.compress.type": "RECORD",
  "mapreduce.reduce.cpu.vcores": "1",
  "mapreduce.reduce.maxattempts": "4",
  "mapreduce.reduce.memory.mb": "-1",
  "mapreduce.task.io.sort.factor": "10",
  "mapreduce.task.io.sort.mb": "100",
  "mapreduce.task.timeout": "600000",
};

/** The user's settings outrank `assumed`, and what was `derived` from the job outranks those. */
export function taskConfiguration(
  conf: Configuration,
  assumed: Readonly<Record<string, string>>,
  derived: Readonly<Record<string, string>>,
): Configuration {
  const whole = conf.copy();
  for (const [name, value] of Object.entries({ ...DEFAULTS, ...assumed }))
    if (conf.get(name) === undefined) whole.set(name, value);
  for (const [name, value] of Object.entries(derived)) whole.set(name, value.slice(0, MAX_VARIABLE_LENGTH));
  return whole;
}

export function asVariables(conf: Configuration): Record<string, string> {
  const limit = conf.integer("stream.jobconf.truncate.limit", -1, -Infinity);
  return Object.fromEntries(
    conf
      .entries(isTaskProperty)
      .map(([name, value]) => [variableName(name), limit < 0 ? value : value.slice(0, limit)]),
  );
}

/** Hadoop keeps what `-cmdenv` gives in a property, so it is expanded as one is. */
export function expandVariables(
  conf: Configuration,
  given: Readonly<Record<string, string>>,
): Record<string, string> {
  return Object.fromEntries(
    Object.entries(given).map(([name, raw]) => [
      name,
      conf.expandForTasks(`-cmdenv ${name}`, raw, isTaskProperty),
    ]),
  );
}
