import { job, sum, t } from "howdah";

// Counts the words of its input: howdah run job.ts -i input.txt -o out
export default job({
  key: t.string,
  value: t.int,
  map(line, { emit }) {
    for (const word of line.toLowerCase().match(/\p{L}+/gu) ?? []) emit(word, 1);
  },
  reduce: sum,
});
