import { looksSecret } from "../config/secrets.ts";

/** A shorter value turns up by chance, so it is masked only where its name or its place gives it away. */
const RECOGNISABLE_LENGTH = 6;
const URL_PASSWORD = /(:\/\/[^\s/:@]{0,256}:)([^\s/@]{1,512})(?=@)/g;
const CREDENTIALS = /\b((?:Bearer|Authorization: ?Basic) )([\w.~+/=-]{8,})/g;
/** A name in `NAME=VALUE`, `NAME: VALUE`, `"NAME": "VALUE"` or `--NAME VALUE`. */
const NAME = /(?<![\w.-])(?:[\w.-]+(?:=|"?: ?(?!\/\/))|-[\w.-]+ +(?!-))/g;
const VALUE = /"([^"]+)"|'([^']+)'|([^\s&;'"]+)/y;
const MARK = /<hidden:([\w.-]+)>/g;

/**
 * Replaces secrets with marks such as `<hidden:DB_PASSWORD>`. A mark names its secret, so that a replay can ask
 * for it. A value that was found once is masked wherever it turns up later, as in a script's stderr.
 */
export class Secrets {
  readonly #names = new Map<string, string>();
  #recognisable: { readonly value: string; readonly escaped: string }[] = [];

  /** Returns the mark. Different values of one name get different marks. */
  hide(name: string, value: string): string {
    if (value === "" || value.includes("<hidden:")) return value;
    if (!this.#names.has(value)) {
      const plain = name.replace(/^-+/, "").replace(/[^\w.-]/g, "_");
      const isTaken = [...this.#names.values()].includes(plain);
      this.#names.set(value, isTaken ? `${plain}_${this.#names.size}` : plain);
      if (value.length >= RECOGNISABLE_LENGTH) {
        const found = { value, escaped: JSON.stringify(value).slice(1, -1) };
        this.#recognisable = [...this.#recognisable, found].toSorted(
          (a, b) => b.value.length - a.value.length,
        );
      }
    }
    return `<hidden:${this.#names.get(value)}>`;
  }

  inValue(name: string, value: string): string {
    return looksSecret(name) || (this.#names.has(value) && value.length >= RECOGNISABLE_LENGTH)
      ? this.hide(name, value)
      : this.inText(value);
  }

  /** For a command or a setting's value. */
  inText(text: string): string {
    if (!/[=: ]/.test(text)) return text;
    let [masked, done] = ["", 0];
    for (const { 0: lead, index } of text.matchAll(NAME)) {
      const name = lead.replace(/[=": ]+$/, "");
      if (index < done || !looksSecret(name)) continue;
      VALUE.lastIndex = index + lead.length;
      const [, double, single, bare] = VALUE.exec(text) ?? [];
      const value = double ?? single ?? bare;
      if (value === undefined) continue;
      const start = index + lead.length + (bare === undefined ? 1 : 0);
      masked += text.slice(done, start) + this.hide(name, value);
      done = start + value.length;
    }
    return withoutCredentials(masked + text.slice(done), (name, value) => this.hide(name, value));
  }

  inWords(words: readonly string[]): string[] {
    return words.map((word, at) => {
      const before = words[at - 1];
      if (before?.startsWith("-") && !before.includes("=") && !word.startsWith("-") && looksSecret(before))
        return this.hide(before, word);
      const name = word.slice(0, Math.max(word.indexOf("="), 0));
      return name && !name.includes(" ") && looksSecret(name)
        ? `${name}=${this.hide(name, word.slice(name.length + 1))}`
        : this.inText(word);
    });
  }

  /** JSON with no known secret in it, and no password in a URL. */
  stringify(data: unknown): string {
    const json = JSON.stringify(data);
    const found = this.#recognisable.filter(({ escaped }) => json.includes(escaped));
    if (found.length === 0 && !/@|Bearer |Authorization:/.test(json)) return json;
    return JSON.stringify(data, (key, value: unknown) => {
      if (typeof value !== "string" || key === "kind") return value;
      const known = found.reduce(
        (text, secret) =>
          outsideMarks(text, (part) => part.replaceAll(secret.value, this.hide("", secret.value))),
        value,
      );
      return withoutCredentials(known, (name, secret) =>
        secret.includes("<hidden:") ? secret : `<hidden:${name}>`,
      );
    });
  }
}

function outsideMarks(text: string, change: (part: string) => string): string {
  return text
    .split(/(<hidden:[\w.-]+>)/)
    .map((part, at) => (at % 2 === 0 ? change(part) : part))
    .join("");
}

function withoutCredentials(text: string, hide: (name: string, value: string) => string): string {
  const plain = text.includes("@")
    ? text.replace(URL_PASSWORD, (_, lead: string, value: string) => lead + hide("URL_PASSWORD", value))
    : text;
  return plain.includes("Bearer ") || plain.includes("Basic ")
    ? plain.replace(CREDENTIALS, (_, lead: string, value: string) => lead + hide("HTTP_TOKEN", value))
    : plain;
}

/** Puts secrets back into recorded data. */
export function reveal<Data>(data: Data, valueOf: (name: string) => string): Data {
  const json = JSON.stringify(data).replace(MARK, (_, name: string) =>
    JSON.stringify(valueOf(name)).slice(1, -1),
  );
  return JSON.parse(json) as Data;
}
