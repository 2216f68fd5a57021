// The tokens of an import's files. Only this browser has them, so it keeps them until the import has ended.
//
// A file that has arrived is { key, owner, token }. Once all have, one hand-over takes their place:
//   key: the id of its plan
//   name, fields: the handler, and a query string with all the tokens
//   choice: tells the same choice of files again
import { storeIn } from "./database.js";
import { pageOwner } from "./server.js";

export const arrivals = shelf("nabi-arrivals");
export const handOvers = shelf("nabi-hand-overs");

// A full disk or a private window may refuse to store. The import then lasts as long as the page.
function shelf(name) {
  const transact = storeIn(name, "records", "relaxed");
  const unstored = new Map();
  return {
    async all() {
      const stored = await transact("readonly", (records) => records.getAll()).catch(() => []);
      return [...stored, ...unstored.values()].filter((record) => record.owner === pageOwner());
    },
    put(fields) {
      const record = { ...fields, owner: pageOwner() };
      return transact("readwrite", (records) => records.put(record)).catch(() => unstored.set(record.key, record));
    },
    remove(keys) {
      keys.forEach((key) => unstored.delete(key));
      return transact("readwrite", (records) => keys.forEach((key) => records.delete(key))).catch(console.warn);
    },
  };
}
