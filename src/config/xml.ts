// Hadoop's configuration files, as its Configuration class reads and writes them.
import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { XmlElement, XmlNode } from "@rgrove/parse-xml";
import { HowdahError, usageError } from "../base/errors.ts";

const MAX_FILES = 100;

export interface FileProperty {
  readonly name: string;
  /** Empty leaves an earlier value in place. */
  readonly value: string;
  readonly isFinal: boolean;
  readonly file: string;
}

/** The properties of a file and of those that it includes, in order. */
export async function readProperties(path: string): Promise<FileProperty[]> {
  const { parseXml } = await import("@rgrove/parse-xml");
  let filesRead = 0;

  function read(file: string): FileProperty[] {
    if (!existsSync(file))
      throw usageError(`The configuration file ${file} does not exist.`, "Check the spelling.");
    if (++filesRead > MAX_FILES)
      throw usageError(
        `${path} includes more than ${MAX_FILES} files.`,
        "Look for one that includes itself.",
      );
    let root: XmlElement;
    try {
      root = parseXml(new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file))).root!;
    } catch (error) {
      const cause = (error as Error).message.split("\n")[0]!;
      throw new HowdahError({
        kind: "usage",
        message: `The configuration file cannot be read: ${cause}`,
        place: file,
        hints: ["It must be well-formed XML, saved as UTF-8, and declare no entities."],
      });
    }
    if (root.name !== "configuration" && root.name !== "property")
      throw usageError(
        `${file} starts with <${root.name}>.`,
        "A configuration file starts with <configuration>.",
      );
    return collect(root, file);
  }

  function collect(element: XmlElement, file: string): FileProperty[] {
    const children = element.children.filter(isElement);
    if (element.name === "property") {
      const field = (name: string): string =>
        children.findLast((child) => child.name === name)?.text ?? element.attributes[name] ?? "";
      const name = field("name").trim();
      return name ? [{ name, value: field("value"), isFinal: field("final") === "true", file }] : [];
    }
    if (/(^|:)include$/.test(element.name)) {
      const included = resolve(dirname(file), (element.attributes.href ?? "").replace(/^file:/, ""));
      const hasFallback = children.some(({ name }) => /(^|:)fallback$/.test(name));
      if (existsSync(included) || !hasFallback) return read(included);
    }
    return children.flatMap((child) => collect(child, file));
  }

  return read(resolve(path));
}

function isElement(node: XmlNode): node is XmlElement {
  return node.type === "element";
}

export function propertiesAsXml(properties: readonly (readonly [string, string])[]): string {
  const escaped = (text: string): string => text.replace(/[<>&\r]/g, (char) => `&#${char.charCodeAt(0)};`);
  const rows = properties.map(
    ([name, value]) => `<property><name>${escaped(name)}</name><value>${escaped(value)}</value></property>\n`,
  );
  return `<?xml version="1.0" encoding="UTF-8"?>\n<configuration>\n${rows.join("")}</configuration>\n`;
}
