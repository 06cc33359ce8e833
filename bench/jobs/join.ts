import { join, t } from "howdah";

export default join({
  key: t.string,
  left: {
    value: t.string,
    unique: true,
    map(line, { emit }) {
      const tab = line.indexOf("\t");
      emit(line.slice(0, tab), line.slice(tab + 1));
    },
  },
  right: {
    value: t.tuple(t.string, t.number),
    map(line, { emit }) {
      const afterId = line.indexOf("\t");
      const item = line.indexOf("\t", afterId + 1) + 1;
      const price = line.indexOf("\t", item) + 1;
      emit(line.slice(0, afterId), [line.slice(item, price - 1), Number(line.slice(price))]);
    },
  },
  match(id, name, order, { write }) {
    write(id, name, ...order);
  },
});
