// Keeps the files that this page started from, Gradio's included, so that service-worker.js can start it offline.

const APP_CACHE = "nabi-app";
const START_FILES = /^\/(config$|theme\.css$|gradio_api\/info|(assets|static|svelte|nabi)\/)/;
const OUR_FILE = /\/nabi\/[\w/-]+\.\w+/g;
// service-worker.js leaves such a request to the server, and nabi/web/http/page_files.py explains the number.
const FRESH = { headers: { "x-nabi-fresh": "2" } };

export function keepStartFiles() {
  if (!navigator.serviceWorker) return;
  // Without a signal this fails, and the files from the last start stay.
  keepApp().catch(console.warn);
}

async function keepApp() {
  await navigator.serviceWorker.register("/nabi/service-worker.js", { scope: "/" });
  await navigator.serviceWorker.ready;
  const home = await fetch("/", FRESH);
  if (!home.ok) return;
  // The server may be newer than this page, and have scripts that this page did not load.
  const named = (await home.clone().text()).match(OUR_FILE) ?? [];
  const loaded = performance.getEntriesByType("resource").map((entry) => entry.name);
  const urls = [...named, ...loaded].map((name) => new URL(name, location.origin));
  const wanted = new Set(urls.filter((url) => START_FILES.test(url.pathname)).map(String));
  const files = await Promise.all([...wanted].map(download));
  // Then Gradio itself has been updated. The next start loads its new files, and keeps those.
  if (files.some(({ url, response }) => !response.ok && url.includes("/assets/"))) return;

  const cache = await caches.open(APP_CACHE);
  await Promise.all(files.filter(({ response }) => response.ok).map(({ url, response }) => cache.put(url, response)));
  await cache.put("/", home);
  for (const request of await cache.keys()) {
    if (!wanted.has(request.url) && request.url !== `${location.origin}/`) await cache.delete(request);
  }
}

/**
 * All are read to their end before any is kept, so that a lost signal cannot leave half of an update.
 * @param {string} url
 */
async function download(url) {
  const response = await fetch(url, FRESH);
  await response.clone().blob();
  return { url, response };
}
