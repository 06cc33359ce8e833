import { job, sum, t } from "howdah";

export default job({
  key: t.string,
  value: t.int,
  map(line, { emit }) {
    const open = line.indexOf("[");
    emit(line.slice(open + 1, open + 12), 1);
  },
  reduce: sum,
});
