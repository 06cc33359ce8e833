// Hadoop's own mappers and reducers, from org.apache.hadoop.mapred.lib.
import { isUtf8 } from "node:buffer";
import { jobError } from "../../base/errors.ts";
import { javaByteRegex, javaRegex } from "../../formats/java-regex.ts";
import { type ByteText, bytesOf, isAscii, toByteText } from "../../formats/byte-text.ts";
import { type Emit, type Group, foldPairs, mapPairs, quoted } from "../../formats/pairs.ts";
import { asText } from "../../formats/record-values.ts";
import type { Kernel } from "../../wasm/kernel.ts";
import type { RecordStream } from "../../wasm/records.ts";
import type { FieldList, FieldSelection, StockClass } from "../spec.ts";
import { aggregateGroup, longSum } from "./aggregate.ts";

type Mapper = (key: ByteText, value: ByteText, emit: Emit) => void;

export function runStockClass(kernel: Kernel, stock: StockClass, input: RecordStream): RecordStream {
  switch (stock.kind) {
    case "inverse":
      return mapPairs(kernel, input, (key, value, emit) => emit(value, key));
    case "token-count":
      return mapPairs(kernel, input, (_, line, emit) => {
        for (const token of line.match(/[^ \t\r\n\f]+/g) ?? []) emit(token, "1");
      });
    case "regex":
      return mapPairs(kernel, input, regexMapper(stock.pattern, stock.group));
    case "field-selection":
      return mapPairs(kernel, asText(kernel, input, stock.inputTypes), fieldSelector(stock));
    case "long-sum":
      return foldPairs(kernel, input, longSumGroup);
    case "aggregate":
      return foldPairs(kernel, input, (key) => aggregateGroup(key, stock));
  }
}

function longSumGroup(key: ByteText): Group {
  const sum = longSum(key);
  return {
    add: (value) => sum.add(value),
    finish(emit) {
      const total = sum.report();
      if (total.length > 18 && BigInt.asIntN(64, BigInt(total)) !== BigInt(total)) {
        throw jobError(
          `The sum for the key ${quoted(key)} is ${total}, too large for a LongWritable.`,
          "Sum with -reducer aggregate, which has no such limit.",
        );
      }
      emit(key, total);
    },
  };
}

function regexMapper(source: string, group: number): Mapper {
  const pattern = javaRegex(source, "mapreduce.mapper.regex");
  return (_, line, emit) => {
    const isPlain = isAscii(line);
    for (const match of (isPlain ? line : bytesOf(line).toString()).matchAll(pattern)) {
      const found = match[group];
      if (found === undefined) {
        throw jobError(
          `Group ${group} of mapreduce.mapper.regex has no part in the match in ${quoted(line)}.`,
          "Choose a group that every match has. The first is 1, and 0 is the whole match.",
        );
      }
      if (found.includes("\ufffd") && !isUtf8(bytesOf(line))) {
        throw jobError(
          `RegexMapper matched bytes that are not UTF-8, in ${quoted(line)}.`,
          "Convert the input with iconv, or use a mapper such as grep -o.",
        );
      }
      emit(isPlain ? found : toByteText(found), "1");
    }
  };
}

function fieldSelector(selection: FieldSelection): Mapper {
  const setting = "mapreduce.fieldsel.data.field.separator";
  const [inText, inBytes] = [javaRegex(selection.cutAt, setting), javaByteRegex(selection.cutAt, setting)];
  const separator = toByteText(selection.separator);
  const joint = selection.keyJoint && toByteText(selection.keyJoint);
  const select = (row: readonly ByteText[], { fields, restFrom = Infinity }: FieldList): ByteText =>
    [...fields.map((field) => row[field] ?? ""), ...row.slice(restFrom)].join(separator);
  return (key, value, emit) => {
    const line = joint === undefined ? value : key + joint + value;
    const bytes = isAscii(line) ? undefined : bytesOf(line);
    const row = bytes && isUtf8(bytes) ? cut(bytes.toString(), inText).map(toByteText) : cut(line, inBytes);
    emit(select(row, selection.key), select(row, selection.value));
  };
}

/** As Java's `String.split`: groups are not fields, and empty fields at the end are dropped. */
function cut(line: string, pattern: RegExp): string[] {
  const row: string[] = [];
  let start = 0;
  for (const { index, 0: mark } of line.matchAll(pattern)) {
    row.push(line.slice(start, index));
    start = index + mark.length;
  }
  row.push(line.slice(start));
  while (row.at(-1) === "") row.pop();
  return row;
}
