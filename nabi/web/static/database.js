// One store in IndexedDB, whose records have a `key`.

// Returns a function that does `work` with the store in one transaction, and gives the result of its request.
export function storeIn(databaseName, storeName, durability) {
  const opened = () => new Promise((resolve, reject) => {
    const request = indexedDB.open(databaseName, 1);
    request.onupgradeneeded = () => request.result.createObjectStore(storeName, { keyPath: "key" });
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
  // Each use has its own connection, because Safari drops one while the app is in the background.
  return async (mode, work) => {
    const database = await opened();
    return new Promise((resolve, reject) => {
      const transaction = database.transaction(storeName, mode, { durability });
      const request = work(transaction.objectStore(storeName));
      transaction.oncomplete = () => resolve(request?.result);
      transaction.onabort = () => reject(transaction.error);
      database.close();
    });
  };
}
