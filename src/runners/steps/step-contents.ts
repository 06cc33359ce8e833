// What a step's folder will hold follows from its job, so a later step is refused before it reads a byte.
import type { Definition } from "../../job/definition.ts";
import type { InputFormat, TextKind } from "../../job/formats/format.ts";
import { UTF8_LINES } from "../../job/formats/lines.ts";
import { withReducers } from "../../job/map-only.ts";

/** A typed step's input format, or a Streaming step. */
export type StepReader = InputFormat<unknown> | "streaming";

interface Misreader {
  readonly reader: StepReader;
  /** Follows the name of the step that wrote. */
  readonly reason: string;
  readonly hint: string;
}

export interface StepContents<R> {
  readonly format: InputFormat<R>;
  /** These subfolders have formats of their own, and are no part of the dataset. */
  readonly namedOutputs: readonly string[];
  readonly misreaders: readonly Misreader[];
  /** That of the folder's entry of this name, or of the files in it. */
  textKindOf(name: string): TextKind | undefined;
}

export const STREAMING_CONTENTS: StepContents<string> = {
  format: UTF8_LINES,
  namedOutputs: [],
  misreaders: [],
  textKindOf: () => undefined,
};

export function typedContents(definition: Definition, reducers: number): StepContents<unknown> {
  const { output } = withReducers(definition, reducers);
  const misreaders: Misreader[] = [];
  if (output.reader !== definition.output.reader) {
    misreaders.push({
      reader: definition.output.reader,
      reason: "ran with 0 reducers, so it holds its map output as TSV, which outputOf() cannot read.",
      hint: "Give that step a reducer, or read its output with tsv() or lines().",
    });
  }
  if (output.isForTypedJobsOnly) {
    misreaders.push({
      reader: "streaming",
      reason: "was written by records(), which a Streaming step cannot read.",
      hint: "Give that job a text output, such as tsv() or jsonLines().",
    });
  }
  const namedOutputs = Object.keys(definition.outputs);
  const textKindOf = (name: string): TextKind | undefined =>
    (namedOutputs.includes(name) ? definition.outputs[name]! : output).textKind;
  return { format: output.reader, namedOutputs, misreaders, textKindOf };
}
