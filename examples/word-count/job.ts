// howdah run job.ts -i input.txt -o out
import { job, sum, t } from "howdah";

export default job({
  key: t.string,
  value: t.int,
  map(line, { emit }) {
    for (const word of line.toLowerCase().match(/[a-z]+/g) ?? []) emit(word, 1);
  },
  reduce: sum, // a built-in fold is its own combiner
});
