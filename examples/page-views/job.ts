// Views and distinct visitors for each day of a web server's log.
// howdah run job.ts -i access.log -o out
import { count, distinctCount, job, t } from "howdah";

export default job({
  key: t.string,
  value: t.string,
  map(line, { emit }) {
    const [visitor = "", time = "", , , status] = line.split(" ");
    if (status === "200") emit(time.slice(0, 10), visitor);
  },
  reduce: [count, distinctCount],
});
