// The small pieces that all of the page's views are made of.
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { type CounterList, userCounters } from "../../base/counters.ts";
import type { Failure } from "../../base/errors.ts";
import { formatCount } from "../../base/units.ts";
import type { JobState } from "../../history/format.ts";

interface CardProps {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, aside, children }: CardProps): VNode {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside && <div class="aside">{aside}</div>}
      </header>
      {children}
    </section>
  );
}

const STATE_NAMES = { RUNNING: "Running", SUCCEEDED: "Succeeded", FAILED: "Failed", KILLED: "Stopped" };

export function Badge({ state }: { state: JobState }): VNode {
  return <span class={`badge ${state.toLowerCase()}`}>{STATE_NAMES[state]}</span>;
}

/** With a label it is a progress bar to a screen reader, and otherwise only decoration beside a figure. */
export function Bar({ share, tone, label }: { share: number; tone: string; label?: string }): VNode {
  const width = 100 * Math.min(share || 0, 1);
  const fill = (
    <span class={`fill ${tone}`} style={{ width: `${width}%`, minWidth: width > 0 ? "2px" : "0" }} />
  );
  return label ? (
    <span class="bar" role="progressbar" aria-label={label} aria-valuenow={Math.floor(width)}>
      {fill}
    </span>
  ) : (
    <span class="bar">{fill}</span>
  );
}

export function Facts({ facts }: { facts: readonly (readonly [string, ComponentChildren])[] }): VNode {
  return (
    <dl class="facts">
      {facts
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Command({ text }: { text: string }): VNode {
  const [isCopied, setCopied] = useState(false);
  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  return (
    <div class="command">
      <code tabIndex={0}>{text}</code>
      <button type="button" onClick={() => void copy()}>
        {isCopied ? "Copied" : "Copy"}
      </button>
    </div>
  );
}

export function Filter(props: { label: string; value: string; onChange: (value: string) => void }): VNode {
  const { label, value, onChange } = props;
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={value}
      onInput={(event) => onChange(event.currentTarget.value)}
    />
  );
}

export function Choice<Option extends string>(props: {
  label: string;
  options: readonly Option[];
  value: Option;
  onChange: (value: Option) => void;
}): VNode {
  return (
    <div class="choice" role="group" aria-label={props.label}>
      {props.options.map((option) => (
        <button
          type="button"
          key={option}
          aria-pressed={option === props.value}
          onClick={() => props.onChange(option)}
        >
          {option}
        </button>
      ))}
    </div>
  );
}

/** The start of a long list, and a button that shows more of it. */
export function useFirst<Item>(items: readonly Item[], count: number): [shown: Item[], more: VNode | false] {
  const [limit, setLimit] = useState(count);
  const more = items.length > limit && (
    <button type="button" class="more" onClick={() => setLimit(limit + 100)}>
      Show more ({formatCount(items.length - limit)} left)
    </button>
  );
  return [items.slice(0, limit), more];
}

export function FailureNote(props: {
  failure: Failure;
  showsLog: boolean;
  children?: ComponentChildren;
}): VNode {
  const { kind, message, place, record, trace = [], log = [], hints = [] } = props.failure;
  const [cause, ...details] = message.split("\n");
  const blocks = [details, record === undefined ? [] : [`> ${record}`], trace, props.showsLog ? log : []];
  return (
    <section class={`notice ${kind === "interrupted" ? "" : "bad"}`} aria-label="Failure">
      <h2>{cause}</h2>
      {place && <p>Where: {place}</p>}
      {blocks.map((lines) => lines.length > 0 && <pre tabIndex={0}>{lines.join("\n")}</pre>)}
      {hints.map((hint) => (
        <p key={hint}>{hint}</p>
      ))}
      {props.children}
    </section>
  );
}

/** The user's own come first. */
export function CounterTable({ counters }: { counters: CounterList }): VNode {
  const all = [...new Set([...userCounters(counters), ...counters])];
  const [shown, more] = useFirst(all, 40);
  return (
    <>
      <table class="counters">
        <tbody>
          {shown.map(([group, name, value], at) => (
            <>
              {group !== shown[at - 1]?.[0] && (
                <tr class="group">
                  <th colSpan={2}>{group}</th>
                </tr>
              )}
              <tr>
                <td>{name}</td>
                <td class="number">{formatCount(BigInt(value))}</td>
              </tr>
            </>
          ))}
        </tbody>
      </table>
      {more}
    </>
  );
}
