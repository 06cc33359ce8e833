import { type HowdahError, usageError } from "../base/errors.ts";
import { currentName } from "./old-names.ts";
import { expandReferences } from "./references.ts";
import { isStoreCredential } from "./secrets.ts";
import { systemProperty } from "./system-properties.ts";
import type { FileProperty } from "./xml.ts";

export const HADOOP_TMP_DIR = "/tmp/hadoop-${user.name}";
/** Those of Hadoop's defaults that site files commonly refer to. */
const DEFAULTS = new Map([["hadoop.tmp.dir", HADOOP_TMP_DIR]]);

/** A job's properties under their current names, read as Hadoop's Configuration reads them. */
export class Configuration {
  readonly #values = new Map<string, string>();
  readonly #sources = new Map<string, string>();
  readonly #finals = new Set<string>();

  set(name: string, value: string, source = "the command line"): void {
    this.#values.set(currentName(name.trim()), value);
    this.#sources.set(currentName(name.trim()), source);
  }

  copy(): Configuration {
    const copy = new Configuration();
    for (const [name, value] of this.#values) copy.set(name, value, this.#sources.get(name));
    return copy;
  }

  /** A final property stands against later files, but not against the command line. */
  setFromFile({ name, value, isFinal, file }: FileProperty): void {
    if (this.#finals.has(currentName(name))) return;
    if (isFinal) this.#finals.add(currentName(name));
    if (value) this.set(name, value, isFinal ? `${file}, final` : file);
  }

  /** The file, as an absolute path, or the option that gave a property its value. */
  sourceOf(name: string): string | undefined {
    return this.#sources.get(name);
  }

  /** The expanded value. An empty one counts as unset, since Hadoop drops it on the way to a task. */
  get(name: string): string | undefined {
    const raw = this.#values.get(name);
    return raw ? this.expand(name, raw) : undefined;
  }

  /** Every property that has a value. */
  names(): string[] {
    return [...this.#values].filter(([, raw]) => raw).map(([name]) => name);
  }

  /** The expanded properties that tasks and records may see: all but the credentials of stores. */
  entries(isLater?: (reference: string) => boolean): [name: string, value: string][] {
    return this.names()
      .filter((name) => !isStoreCredential(name))
      .map((name) => [name, this.expandForTasks(name, this.#values.get(name)!, isLater)]);
  }

  integer(name: string, fallback: number, least = 0, most = Infinity): number {
    const text = this.get(name)?.trim();
    if (text === undefined) return fallback;
    const value = /^([+-]?\d+|0x[\da-f]+)$/i.test(text) ? Number(text) : NaN;
    if (value >= least && value <= most) return value;
    const range =
      most < Infinity ? ` from ${least} to ${most}` : least > -Infinity ? ` of ${least} or more` : "";
    throw this.#invalid(name, `a whole number${range}`);
  }

  /** A share above 0, up to 1. */
  fraction(name: string, fallback: number): number {
    const value = Number(this.get(name) ?? fallback);
    if (value > 0 && value <= 1) return value;
    throw this.#invalid(name, "a number above 0, up to 1");
  }

  /** As in Hadoop, anything but `true` and `false` leaves the default. */
  boolean(name: string, fallback: boolean): boolean {
    const text = this.get(name)?.trim().toLowerCase();
    return text === "true" || (text !== "false" && fallback);
  }

  expand(name: string, raw: string): string {
    return expandReferences(name, raw, (reference) => this.#lookUp(reference));
  }

  /** For tasks and records. References to the credentials of stores stay as written, as do those that `isLater`. */
  expandForTasks(name: string, raw: string, isLater?: (reference: string) => boolean): string {
    const isKept = (reference: string): boolean =>
      isStoreCredential(reference) || isLater?.(reference) === true;
    return expandReferences(name, raw, (reference) => this.#lookUp(reference), isKept);
  }

  #invalid(name: string, wanted: string): HowdahError {
    return usageError(`${name} is "${this.get(name)}", but must be ${wanted}.`);
  }

  #lookUp(reference: string): string | undefined {
    const [, variable, operator, fallback] = /^env\.(.+?)(?:(:?-)(.*))?$/s.exec(reference) ?? [];
    if (variable === undefined)
      return systemProperty(reference) ?? this.#values.get(currentName(reference)) ?? DEFAULTS.get(reference);
    const value = process.env[variable];
    return operator === ":-" ? value || fallback : (value ?? fallback);
  }
}
