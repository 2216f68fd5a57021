// Copies of a person's screens and their thumbnails, for when there is no signal. service-worker.js wipes them too.
import { keyOf, partsOf } from "./places.js";
import { call, Offline, PERSONAL_CACHE, Refused } from "./server.js";
import { word } from "./toast.js";

const CATS = "#/kept_cats";
const ALWAYS_KEPT = ["#/identify", "#/mine", CATS];
const ABOUT_CATS = ["cats", "cat", "colonies", "colony", "trapping"];
const MOST_ANSWERS = 20;
const REFRESH_MS = 5 * 60 * 1000;

// Opened before any request, so that a reply that arrives after a wipe goes into the cache that was thrown away.
const opening = window.caches?.open(PERSONAL_CACHE).catch(() => undefined);
let refreshedAt = 0;
let keeping = Promise.resolve();

function pathOf(address) {
  return `/kept/${keyOf(address)}`;
}

// Returns undefined if there is no copy.
export async function keptScreen(address) {
  const standIn = ABOUT_CATS.includes(partsOf(address).name) ? CATS : address;
  const response = await (await opening)?.match(pathOf(standIn));
  return response?.json();
}

export function noteOfAge(keptAt) {
  const note = document.createElement("p");
  const time = document.createElement("time");
  note.className = "callout kept";
  time.dateTime = keptAt;
  note.append(`${word("kept")} `, time);
  return note;
}

// Call it with each screen that the server has drawn. The work is done in the background, one screen at a time.
export function keepScreen(address, screen) {
  keeping = keeping.then(async () => {
    const cache = await opening;
    if (!cache) return;
    await navigator.serviceWorker.ready;
    const isWanted = partsOf(address).name === "answer" || ALWAYS_KEPT.map(keyOf).includes(keyOf(address));
    if (isWanted) await put(cache, address, screen);
    const isDue = Date.now() - refreshedAt > REFRESH_MS;
    if (isDue) await refresh(cache);
    if (isWanted || isDue) await keepThumbnails(cache);
  }).catch((error) => {
    // The older copies stay, with their own time.
    if (!(error instanceof Offline || error instanceof Refused)) console.warn(error);
  });
}

async function put(cache, address, { html, version, error }) {
  if (error || !html) return;
  await cache.put(pathOf(address), new Response(JSON.stringify({ html, version, keptAt: new Date() })));
}

async function refresh(cache) {
  for (const address of ALWAYS_KEPT) {
    await put(cache, address, await call(`page_${partsOf(address).name}`, ""));
  }
  refreshedAt = Date.now();
}

// Afterwards the cache has the newest answers, and the thumbnails of the kept screens and no others.
async function keepThumbnails(cache) {
  const under = async (start) => (await cache.keys()).filter(({ url }) => url.startsWith(location.origin + start));
  for (const answer of (await under("/kept/answer")).slice(0, -MOST_ANSWERS)) {
    await cache.delete(answer);
  }
  const wanted = new Set();
  for (const request of await under("/kept/")) {
    const { html } = await (await cache.match(request)).json();
    for (const [path] of html.matchAll(/\/picture\/\d+\/thumbnail(\?box=\d+)?/g)) {
      wanted.add(location.origin + path);
    }
  }
  for (const picture of await under("/picture/")) {
    if (!wanted.delete(picture.url)) await cache.delete(picture);
  }
  for (const url of wanted) {
    const response = await fetch(url);
    if (response.ok) await cache.put(url, response);
  }
}

// The kept list of cats is searched without the server.
export function listenForFilters(root) {
  root.addEventListener("input", ({ target }) => {
    if (!target.dataset.filter) return;
    const wanted = target.value.trim().toLowerCase();
    for (const item of root.querySelectorAll(target.dataset.filter)) {
      item.hidden = !item.textContent.toLowerCase().includes(wanted);
    }
  });
}
