import { execFileSync, spawnSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { javaRegex } from "../../src/formats/java-regex.ts";
import { sandbox } from "../support/sandbox.ts";

/** Reads a pattern and a text in hex from each line, and prints where it matches. */
const MATCHER = `import java.util.*; import java.util.regex.*;
class Matches {
  static String text(String hex) { return new String(HexFormat.of().parseHex(hex), java.nio.charset.StandardCharsets.UTF_8); }
  public static void main(String[] args) {
    for (Scanner in = new Scanner(System.in); in.hasNextLine();) {
      String[] words = in.nextLine().split(" ", -1);
      try {
        System.out.println(Pattern.compile(text(words[0])).matcher(text(words[1])).results().map(m -> m.start() + "-" + m.end()).toList());
      } catch (PatternSyntaxException error) { System.out.println("invalid"); }
    }
  }
}`;

const words = (list: string) => fc.constantFrom(...list.split(" "));
const joined = (part: fc.Arbitrary<string>, maxLength: number) =>
  fc.array(part, { minLength: 1, maxLength }).map((parts) => parts.join(""));
const member = words(
  String.raw`a B z é É 1 _ - - . } ] \] \- \\ \t \e \001 \x41 \x{e9} \cA \Qa-]\E \d \D \w \W \s \S \h \H \v \V \pL \p{Lu} \P{L} \p{IsL} \p{Lower} \P{Lower} \P{Alpha} \p{Punct}`,
);
const brackets = fc
  .tuple(words("[ [^"), joined(member, 4))
  .map(([opening, inside]) => `${opening}${inside}]`);
const repeated = fc
  .tuple(
    fc.oneof(member, brackets, words(String.raw`(a|é) (?:\w-) \R`)),
    fc.constantFrom("", "", "+", "*", "?", "{2}", "+?"),
  )
  .map((parts) => parts.join(""));
const pattern = fc
  .tuple(
    fc.constantFrom("", "(?i)", "(?m)", "(?s)"),
    joined(fc.oneof(repeated, repeated, words(String.raw`^ $ \A \Z \z \b \B | (?=a) (?<!B)`)), 3),
  )
  .map((parts) => parts.join(""));
const text = joined(
  fc.constantFrom(..."aAbBzZéÉ1_-.]}\\ \t\n\r\v\x01\x1b\x85\xa0\u0301\u2028".split("")),
  12,
);

// From Java 19, \b knows only ASCII.
const hasJava = /version "1[78]\./.test(spawnSync("java", ["-version"], { encoding: "utf8" }).stderr ?? "");

test.runIf(hasJava)("random patterns match where Java's do", () => {
  const box = sandbox({ "Matches.java": MATCHER });
  const cases = fc.sample(fc.tuple(pattern, text), { seed: 1, numRuns: 5000 });
  const input = cases
    .map((pair) => pair.map((part) => Buffer.from(part).toString("hex")).join(" "))
    .join("\n");
  const answers = execFileSync("java", [box.path("Matches.java")], {
    input,
    encoding: "utf8",
    maxBuffer: 1e8,
  }).split("\n");
  const differences = cases.flatMap(([source, subject], at) => {
    if (answers[at] === "invalid" || /\[.*\[/.test(source)) return [];
    const spans = [...subject.matchAll(javaRegex(source, "x"))].map(
      ({ index, 0: found }) => `${index}-${index + found.length}`,
    );
    return `[${spans.join(", ")}]` === answers[at] ? [] : [{ source, subject, spans, java: answers[at] }];
  });
  expect(differences.slice(0, 10)).toEqual([]);
  expect(answers.filter((answer) => /\d/.test(answer)).length).toBeGreaterThan(1000);
});
