// The two best-selling items of each shop.
// howdah run job.ts -i sales.csv -o out
import { csv, job, jsonLines, t, topK } from "howdah";

export default job({
  input: csv({ columns: { shop: t.string, item: t.string, sold: t.int } }),
  output: jsonLines(),
  key: t.string,
  value: t.struct({ sold: t.int, item: t.string }), // a struct sorts by its first field first
  map: ({ shop, item, sold }, { emit }) => emit(shop, { sold, item }),
  reduce: topK(2),
});
