// What outlives a reload, for this browser tab alone. Pictures are too large for sessionStorage.

const KEPT_MILLISECONDS = 7 * 24 * 3600 * 1000;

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

// Whether no other tab has the name. This one then has it for as long as it is open.
const claim = (name) => new Promise((resolve) => navigator.locks.request(name, { ifAvailable: true }, (lock) => {
  resolve(Boolean(lock));
  return lock && new Promise(() => {});
}));

// A duplicated tab starts with the original's name, so it takes another, and copies of its entries.
const tab = (async () => {
  const given = (sessionStorage.tab ??= crypto.randomUUID());
  if (await claim(given)) return given;
  const own = crypto.randomUUID();
  await claim(own);
  await inStore(async (store) => {
    for (const key of await settled(store.getAllKeys(IDBKeyRange.bound([given], [given, []])))) {
      store.put(await settled(store.get(key)), [own, key[1]]);
    }
  });
  return (sessionStorage.tab = own);
})();

export const keep = (key, value) => tab.then((name) => inStore((store) => settled(store.put({ value, time: Date.now() }, [name, key]))));
export const recall = (key) => tab.then((name) => inStore(async (store) => (await settled(store.get([name, key])))?.value));

export const note = (key, value) => sessionStorage.setItem(key, JSON.stringify(value));
export const noted = (key) => JSON.parse(sessionStorage.getItem(key));

inStore(async (store) => {
  const old = IDBKeyRange.upperBound(Date.now() - KEPT_MILLISECONDS);
  for (const key of await settled(store.index("time").getAllKeys(old))) store.delete(key);
});
