// This origin's IndexedDB, which no page on another port can read.

type Table = "keys" | "outbox" | "edits";

const opened = new Promise<IDBDatabase>((resolve, reject) => {
  const request = indexedDB.open("troupe");
  request.onupgradeneeded = () => {
    for (const table of ["keys", "outbox", "edits"]) request.result.createObjectStore(table);
  };
  request.onsuccess = () => resolve(request.result);
  request.onerror = () =>
    reject(new Error("This browser lets the page store nothing. Allow site data for it."));
});

/** Makes one request, and gives its result once that is committed. */
export async function inTable<T>(
  table: Table,
  mode: IDBTransactionMode,
  makeRequest: (store: IDBObjectStore) => IDBRequest,
): Promise<T> {
  const transaction = (await opened).transaction(table, mode);
  const request = makeRequest(transaction.objectStore(table));
  // Without this, a page that closes before the request has been answered would lose it.
  transaction.commit();
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result as T);
    transaction.onabort = () =>
      reject(transaction.error ?? new Error("The browser could not store that."));
  });
}
