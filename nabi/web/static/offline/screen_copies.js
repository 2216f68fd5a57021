// Copies of a person's screens and their thumbnails, for when there is no signal. service-worker.js wipes them too.
import { keyOf, partsOf } from "../core/addresses.js";
import { find, findAll } from "../core/dom.js";
import { word } from "../core/layout.js";
import { call, Offline, PERSONAL_CACHE, Refused } from "../core/server.js";

/** @import { Reply } from "../core/server.js" */
/** @typedef {{ html: string, version?: string, keptAt: string }} Copy */

const CATS = "#/kept_cats";
const ALWAYS_KEPT = ["#/identify", "#/mine", CATS];
const KEPT_IF_SEEN = ["answer", "identify"];
const ABOUT_CATS = ["cats", "cat", "colonies", "colony", "trapping"];
const THUMBNAIL = /\/picture\/\d+\/thumbnail(\?box=\d+)?/g;
const MOST_ANSWERS = 20;
const MOST_FOUND = 8;
const REFRESH_MS = 5 * 60 * 1000;

// Opened before any request, so that a reply that arrives after a wipe goes into the cache that was thrown away.
export const personalCache = window.caches?.open(PERSONAL_CACHE).catch(() => undefined);
let refreshedAt = 0;
let keeping = Promise.resolve();

/** @param {string} address */
function pathOf(address) {
  return `/kept/${keyOf(address)}`;
}

/**
 * @param {string} address
 * @returns {Promise<Copy | undefined>}
 */
export async function keptScreen(address) {
  const { name } = partsOf(address);
  const cache = await personalCache;
  const standIn = ABOUT_CATS.includes(name) ? CATS : `#/${name}`;
  const response = (await cache?.match(pathOf(address))) ?? (await cache?.match(pathOf(standIn)));
  return response?.json();
}

/**
 * The kept cats that have this in a name, as the buttons that a search on the server gives.
 * @param {string} query
 */
export async function keptCatsCalled(query) {
  const screen = new DOMParser().parseFromString((await keptScreen(CATS))?.html ?? "", "text/html");
  return findAll(screen.body, ".kept-cat", HTMLElement)
    .filter((cat) => find(cat, "b", Element).textContent.toLowerCase().includes(query.trim().toLowerCase()))
    .slice(0, MOST_FOUND)
    .map((cat) => {
      const button = document.createElement("button");
      Object.assign(button, { className: "found-cat", name: "cat", value: cat.dataset.cat });
      button.append(cat.children[0], find(cat, "b", Element));
      return button;
    });
}

/** @param {string} keptAt */
export function noteOfAge(keptAt) {
  const note = document.createElement("p");
  const time = document.createElement("time");
  note.className = "callout kept";
  time.dateTime = keptAt;
  note.append(`${word("kept")} `, time);
  return note;
}

/**
 * Call it with each screen that the server has drawn. The work is done in the background, one screen at a time.
 * @param {string} address
 * @param {Reply} screen
 */
export function keepScreen(address, screen) {
  keeping = keeping
    .then(async () => {
      const cache = await personalCache;
      if (!cache) return;
      await navigator.serviceWorker.ready;
      const isWanted = KEPT_IF_SEEN.includes(partsOf(address).name) || ALWAYS_KEPT.map(keyOf).includes(keyOf(address));
      if (isWanted) await put(cache, address, screen);
      const isDue = Date.now() - refreshedAt > REFRESH_MS;
      if (isDue) await refresh(cache);
      if (isWanted || isDue) await keepThumbnails(cache);
    })
    .catch((error) => {
      // The older copies stay, with their own time.
      if (!(error instanceof Offline || error instanceof Refused)) console.warn(error);
    });
}

/**
 * @param {Cache} cache
 * @param {string} address
 * @param {Reply} screen
 */
async function put(cache, address, { html, version, error }) {
  if (error || !html) return;
  await cache.put(pathOf(address), new Response(JSON.stringify({ html, version, keptAt: new Date() })));
}

/** @param {Cache} cache */
async function refresh(cache) {
  for (const address of ALWAYS_KEPT) {
    await put(cache, address, await call(`page_${partsOf(address).name}`, ""));
  }
  refreshedAt = Date.now();
}

/**
 * Afterwards the cache has the newest answers, and the thumbnails of the kept screens and no others.
 * @param {Cache} cache
 */
async function keepThumbnails(cache) {
  /** @param {string} start */
  const under = async (start) => (await cache.keys()).filter(({ url }) => url.startsWith(location.origin + start));
  for (const answer of (await under("/kept/answer")).slice(0, -MOST_ANSWERS)) {
    await cache.delete(answer);
  }
  /** @type {Set<string>} */
  const wanted = new Set();
  for (const request of await under("/kept/")) {
    /** @type {Copy | undefined} */
    const copy = await (await cache.match(request))?.json();
    for (const [path] of copy?.html.matchAll(THUMBNAIL) ?? []) {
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
