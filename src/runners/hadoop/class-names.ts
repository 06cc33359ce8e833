/** The package, below org.apache.hadoop, of each stock class that Streaming can use. The first match counts. */
const PACKAGES: readonly (readonly [RegExp, string])[] = [
  [/^(Auto|Stream)InputFormat$|^StreamXmlRecordReader$/, "streaming"],
  [/^(NLine|Combine|Multiple|Null)\w*Format$/, "mapred.lib"],
  [/Format$|RecordReader$/, "mapred"],
  [/^ValueAggregator/, "mapred.lib.aggregate"],
  [/Codec$/, "io.compress"],
  [/\$/, "io"],
  [/./, "mapred.lib"],
];

/** Howdah knows a stock class by its last name, under either of Hadoop's APIs. Streaming needs the old API's. */
export function qualified(given: string): string {
  const name = given.trim().split(".").at(-1)!;
  return `org.apache.hadoop.${PACKAGES.find(([pattern]) => pattern.test(name))![1]}.${name}`;
}
