// One store in IndexedDB. Its records have a `key`, and an `owner`, since people may share a browser.
import { pageOwner } from "./layout.js";

/** @template {{ key: string, owner: string }} Row */
export class Store {
  /**
   * @param {string} databaseName
   * @param {string} storeName
   * @param {IDBTransactionDurability} durability
   */
  constructor(databaseName, storeName, durability) {
    this.databaseName = databaseName;
    this.storeName = storeName;
    this.durability = durability;
  }

  /** Those of the person who is signed in. A browser that refuses to store has none. */
  async own() {
    /** @type {Row[]} */
    const all = await this.#transact("readonly", (store) => store.getAll()).then(resultOf, () => []);
    return all.filter((row) => row.owner === pageOwner());
  }

  /**
   * @param {string} key
   * @returns {Promise<Row | undefined>}
   */
  get(key) {
    return this.#transact("readonly", (store) => store.get(key)).then(resultOf);
  }

  /** @param {Row} row */
  async put(row) {
    await this.#transact("readwrite", (store) => store.put(row));
  }

  /** @param {string[]} keys */
  async remove(keys) {
    if (keys.length) await this.#transact("readwrite", (store) => keys.map((key) => store.delete(key)));
  }

  /**
   * Gives what `work` returned, once its requests are done.
   * @template T
   * @param {IDBTransactionMode} mode
   * @param {(store: IDBObjectStore) => T} work
   * @returns {Promise<T>}
   */
  async #transact(mode, work) {
    // Each use has its own connection, because Safari drops one while the app is in the background.
    const database = await this.#open();
    return new Promise((resolve, reject) => {
      const transaction = database.transaction(this.storeName, mode, { durability: this.durability });
      const requests = work(transaction.objectStore(this.storeName));
      transaction.oncomplete = () => resolve(requests);
      transaction.onabort = () => reject(transaction.error);
      database.close();
    });
  }

  /** @returns {Promise<IDBDatabase>} */
  #open() {
    return new Promise((resolve, reject) => {
      const request = indexedDB.open(this.databaseName, 1);
      request.onupgradeneeded = () => request.result.createObjectStore(this.storeName, { keyPath: "key" });
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });
  }
}

/**
 * @template T
 * @param {IDBRequest<T>} request
 */
function resultOf(request) {
  return request.result;
}
