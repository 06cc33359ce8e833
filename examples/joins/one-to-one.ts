// Users and their addresses, keeping those that either side lacks.
// howdah run one-to-one.ts -i left=users.csv -i right=emails.csv -o out
import { csv, join, t } from "howdah";

export default join({
  kind: "full",
  key: t.int,
  left: {
    input: csv({ columns: { id: t.int, name: t.string } }),
    value: t.string,
    unique: true,
    map: ({ id, name }, { emit }) => emit(id, name),
  },
  right: {
    input: csv({ columns: { id: t.int, email: t.string } }),
    value: t.string,
    unique: true,
    map: ({ id, email }, { emit }) => emit(id, email),
  },
  match: (id, name, email, { write }) => write(id, name ?? "(no name)", email ?? "(no address)"),
});
