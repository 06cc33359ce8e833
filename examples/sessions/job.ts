// Cuts each user's clicks into sessions at pauses of over 30 minutes.
// howdah run job.ts -i clicks.csv -o out
import { csv, job, t } from "howdah";

const PAUSE_MS = 30 * 60 * 1000;

export default job({
  input: csv({ columns: { user: t.string, time: t.date } }),
  output: csv({ columns: { user: t.string, start: t.date, end: t.date, clicks: t.int } }),
  key: t.tuple(t.string, t.date),
  value: t.date,
  groupBy: 1, // one call for each user, with the clicks in order of time
  map: ({ user, time }, { emit }) => emit([user, time], time),
  reduce([user], times, { write }) {
    let session: { start: Date; end: Date; clicks: number } | undefined;
    for (const time of times) {
      if (session && time.getTime() - session.end.getTime() > PAUSE_MS) {
        write({ user, ...session });
        session = undefined;
      }
      session = { start: session?.start ?? time, end: time, clicks: (session?.clicks ?? 0) + 1 };
    }
    if (session) write({ user, ...session });
  },
});
