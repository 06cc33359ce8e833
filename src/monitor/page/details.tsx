import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { formatBytes, plural } from "../../base/units.ts";
import type { JobView } from "../../history/view.ts";
import { PATHS, type Preview } from "../api.ts";
import { Card, Filter, useFirst } from "./parts.tsx";
import { linkTo } from "./route.ts";
import { ask, usePolled } from "./source.ts";
import { attemptLabel, duration, matches, shortPath } from "./text.ts";

export function OutputPreview({ view }: { view: JobView }): VNode {
  const { jobId, state, output } = view.record;
  const { value, problem } = usePolled(`${jobId} ${state}`, () => async () => ({
    value: await ask<Preview>(PATHS.preview(jobId)),
  }));
  const folder = shortPath(output, view.setup?.folder);
  if (!value || "note" in value) {
    return (
      <Card title="Output" aside={folder}>
        <p class="muted">{value?.note ?? problem}</p>
      </Card>
    );
  }
  return (
    <Card
      title="Output"
      aside={`the start of ${folder}/${value.file} · ${formatBytes(value.bytes)} in ${plural(value.files, "file")}`}
    >
      <div class="scrolls preview" tabIndex={0}>
        <table class="mono">
          <tbody>
            {value.lines.map((line, at) => (
              <tr key={at}>
                <td class="number muted">{at + 1}</td>
                {line.split("\t").map((field) => (
                  <td>{field}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Card>
  );
}

export function Messages({ view }: { view: JobView }): VNode | null {
  const [shown, more] = useFirst(view.statuses.toReversed(), 6);
  if (shown.length === 0) return null;
  return (
    <Card title="Status messages" aside="latest first">
      <table>
        <tbody>
          {shown.map(({ atMs, attempt: key = "", text }) => {
            const attempt = view.attempts.get(key);
            return (
              <tr key={`${key} ${atMs}`}>
                <td class="tight">
                  {attempt && <a href={linkTo(view.record.jobId, key)}>{attemptLabel(attempt)}</a>}
                </td>
                <td class="wrap wide">{text}</td>
                <td class="number muted">{duration(atMs)}</td>
              </tr>
            );
          })}
        </tbody>
      </table>
      {more}
    </Card>
  );
}

export function Settings({ view }: { view: JobView }): VNode {
  const [filter, setFilter] = useState("");
  const { settings = [], program } = view.setup?.plan ?? {};
  const variables = Object.entries(program?.kind === "streaming" ? program.commandEnvironment : {});
  const all = [...variables.map(([name, value]) => ({ name, value, source: "-cmdenv" })), ...settings];
  const found = all.filter(({ name, value, source }) => matches(filter, name, value, source));
  const [shown, more] = useFirst(found, 12);
  return (
    <Card
      title="Settings"
      aside={all.length > 12 && <Filter label="Filter settings" value={filter} onChange={setFilter} />}
    >
      {all.length === 0 && <p class="muted">All have their defaults.</p>}
      <table>
        <tbody>
          {shown.map(({ name, value, source }) => (
            <tr key={`${source} ${name}`}>
              <td class="wrap mono">
                <span class="muted">{name} = </span>
                {value}
              </td>
              <td class="number muted" title={source}>
                {source?.split("/").at(-1)}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </Card>
  );
}
