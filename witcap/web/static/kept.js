// What outlives a reload, for this browser tab alone. Pictures are too large for sessionStorage.

const KEPT_MILLISECONDS = 7 * 24 * 3600 * 1000;
const tab = (sessionStorage.tab ??= crypto.randomUUID());

const settled = (request) => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

const database = (async () => {
  const opening = indexedDB.open("witcap");
  opening.onupgradeneeded = () => opening.result.createObjectStore("kept").createIndex("time", "time");
  return settled(opening);
})();

// The page still works where the browser has no room, or no database.
const inStore = (work) => database
  .then((db) => work(db.transaction("kept", "readwrite").objectStore("kept")))
  .catch(() => undefined);

export const keep = (key, value) => inStore((store) => settled(store.put({ value, time: Date.now() }, [tab, key])));
export const recall = (key) => inStore(async (store) => (await settled(store.get([tab, key])))?.value);

export const note = (key, value) => sessionStorage.setItem(key, JSON.stringify(value));
export const noted = (key) => JSON.parse(sessionStorage.getItem(key));

inStore(async (store) => {
  const old = IDBKeyRange.upperBound(Date.now() - KEPT_MILLISECONDS);
  for (const key of await settled(store.index("time").getAllKeys(old))) store.delete(key);
});
