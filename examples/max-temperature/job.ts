// Each year's highest reading, by a secondary sort.
// howdah run job.ts -i readings.txt -o out
import { job, t } from "howdah";

const MISSING = "9999";

export default job({
  key: t.tuple(t.int, t.desc(t.int)), // numbers sort as numbers: no zero padding
  value: t.string,
  groupBy: 1, // partition and group by the year; the temperature only orders the values
  map(line, { emit, count }) {
    const [station = "", year, tenths] = line.split(" ");
    if (tenths === MISSING) count("Readings", "Missing");
    else emit([Number(year), Number(tenths)], `${Number(tenths) / 10} at ${station}`);
  },
  reduce([year], [hottest], { write }) {
    write(year, hottest);
  },
});
