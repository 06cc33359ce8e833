// Each order with its user's name.
// howdah run one-to-many.ts -i left=users.csv -i right=orders.csv -o out
import { csv, join, t } from "howdah";

export default join({
  key: t.int,
  left: {
    input: csv({ columns: { id: t.int, name: t.string } }),
    value: t.string,
    unique: true, // if this side is small, add broadcast: true and the orders need no shuffle
    map: ({ id, name }, { emit }) => emit(id, name),
  },
  right: {
    input: csv({ columns: { user: t.int, item: t.string, price: t.number } }),
    value: t.tuple(t.string, t.number),
    map: ({ user, item, price }, { emit }) => emit(user, [item, price]),
  },
  match: (id, name, order, { write }) => write(id, name, ...order),
});
