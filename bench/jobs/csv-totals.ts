import { count, csv, job, max, t } from "howdah";

export default job({
  input: csv({ columns: { number: t.int, item: t.string } }),
  key: t.string,
  value: t.int,
  map({ item, number }, { emit }) {
    emit(item, number);
  },
  reduce: [count, max],
});
