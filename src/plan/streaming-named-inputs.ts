// A mapper for each input: what Hadoop's MultipleInputs does from Java.
import { usageError } from "../base/errors.ts";
import type { Configuration } from "../config/configuration.ts";
import { displayed } from "../storage/location.ts";
import { listInputs } from "./inputs.ts";
import type { InputGroup } from "./streaming-reading.ts";

const PREFIX = "howdah.input.";

/** Gives each named input the files that its path selects, in order of name. The job's own mapper gets the rest. */
export async function namedInputs(job: InputGroup, conf: Configuration): Promise<InputGroup[]> {
  const all = new Set(job.files.map(({ location }) => location));
  const unclaimed = new Set(all);
  const groups: InputGroup[] = [];
  for (const name of inputNames(conf)) {
    const setting = (part: string): string | undefined => conf.get(`${PREFIX}${name}.${part}`);
    const path = setting("path");
    if (path === undefined)
      throw usageError(`The input ${name} has no path.`, `Add: -D ${PREFIX}${name}.path=PATH`);
    const selected = new Set((await listInputs([path], conf)).map(({ location }) => location));
    for (const file of selected) {
      if (!all.has(file)) {
        throw usageError(
          `${PREFIX}${name}.path selects ${displayed(file)}, which no -input names.`,
          `Add: -input ${path}`,
        );
      }
      unclaimed.delete(file);
    }
    groups.push({
      files: job.files.filter(({ location }) => selected.has(location)),
      mapper: setting("mapper") ?? job.mapper,
      formatClass: setting("format") ?? job.formatClass,
    });
  }
  const rest = job.files.filter(({ location }) => unclaimed.has(location));
  if (rest.length === 0) return groups;
  if (job.mapper !== undefined) return [...groups, { ...job, files: rest }];
  throw usageError(
    `The input ${displayed(rest[0]!.location)} has no mapper.`,
    `Give -mapper for the files that no ${PREFIX}NAME.path selects.`,
  );
}

function inputNames(conf: Configuration): string[] {
  const settings = conf.entries().filter(([setting]) => setting.startsWith(PREFIX));
  const names = settings.map(([setting]) => {
    const name = /^(.+)\.(path|mapper|format)$/.exec(setting.slice(PREFIX.length))?.[1];
    if (name) return name;
    throw usageError(
      `${setting} is not a setting.`,
      `A named input has ${PREFIX}NAME.path, .mapper and .format.`,
    );
  });
  return [...new Set(names)].toSorted();
}
