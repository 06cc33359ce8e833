import { csv, job, max, t } from "howdah";

export default job({
  input: csv({ columns: { time: t.date, item: t.string } }),
  key: t.string,
  value: t.date,
  map({ item, time }, { emit }) {
    emit(item, time);
  },
  reduce: max,
});
