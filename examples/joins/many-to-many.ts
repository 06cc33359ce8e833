// Every user with every shop in the same city.
// howdah run many-to-many.ts -i left=users.csv -i right=shops.csv -o out
import { csv, join, t } from "howdah";

export default join({
  key: t.string,
  left: {
    input: csv({ columns: { name: t.string, city: t.string } }),
    value: t.string,
    map: ({ name, city }, { emit }) => emit(city, name),
  },
  right: {
    input: csv({ columns: { city: t.string, shop: t.string } }),
    value: t.string,
    map: ({ city, shop }, { emit }) => emit(city, shop),
  },
  match: (city, name, shop, { write }) => write(city, name, shop),
});
