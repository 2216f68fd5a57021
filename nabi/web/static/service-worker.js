// Starts Nabi without a signal, from what start_files.js and screen_copies.js have stored in the caches.
// It never touches the outbox. It also shows the notifications that nabi/web/pushing.py sends.

const worker = /** @type {ServiceWorkerGlobalScope & typeof globalThis} */ (self);

const APP_CACHE = "nabi-app";
const PERSONAL_CACHE = "nabi-personal";
const PATIENCE_MS = 4000;
const SIGNED_OUT = 401;
const SEE_OTHER = 303;
const NOT_FOUND = 404;
const SERVER_FAULT = 500;

worker.addEventListener("install", () => worker.skipWaiting());
worker.addEventListener("activate", (event) => event.waitUntil(worker.clients.claim()));

worker.addEventListener("fetch", (event) => {
  const { request } = event;
  const path = new URL(request.url).pathname;
  if (request.method === "POST") {
    if (path === "/share") event.respondWith(putAside(request));
    else if (path === "/sign-out" || path.startsWith("/join/")) event.waitUntil(caches.delete(PERSONAL_CACHE));
  } else if (request.mode === "navigate") {
    // The server is asked first, which is how an update arrives.
    if (path === "/") event.respondWith(keptFile("/").then((kept) => fromServerOr(kept, request)));
  } else if (path.startsWith("/picture/")) {
    event.respondWith(keptPicture(path).then((kept) => fromServerOr(kept, request)));
  } else if (!request.headers.has("x-nabi-fresh")) {
    // A newer page names its files by other addresses, so a kept one is never out of date.
    event.respondWith(keptFile(request).then((kept) => kept ?? fetch(request)));
  }
});

worker.addEventListener("push", (event) => {
  const { title, body, address, tag, lang } = event.data?.json() ?? {};
  const options = { body, tag, lang, renotify: true, icon: "/nabi/icon-192.png", data: address };
  event.waitUntil(worker.registration.showNotification(title, options));
});

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(openScreen(`/${event.notification.data}`));
});

/**
 * In a tab that has Nabi already, only the part after "#" changes, so nothing that was typed there is lost.
 * @param {string} address
 */
async function openScreen(address) {
  const tabs = await worker.clients.matchAll({ type: "window" });
  const tab = tabs.find(({ url }) => new URL(url).pathname === "/");
  if (tab) await Promise.allSettled([tab.focus(), tab.navigate(address)]);
  else await worker.clients.openWindow(address);
}

/** @param {Request} request */
async function fetchOrWipe(request) {
  const response = await fetch(request);
  if (response.status === SIGNED_OUT) await caches.delete(PERSONAL_CACHE);
  return response;
}

/** @param {Request} request */
async function fromServer(request) {
  const response = await fetchOrWipe(request);
  // A tunnel that has lost the server says 404, and a proxy says 502.
  if (response.status === NOT_FOUND || response.status >= SERVER_FAULT) throw new Error("The server is lost.");
  return response;
}

/** @param {Request | string} request */
function keptFile(request) {
  return caches.match(request, { cacheName: APP_CACHE, ignoreVary: true });
}

/**
 * A weak signal stalls more often than it fails, so the server gets only so long if there is a copy.
 * @param {Response | undefined} kept
 * @param {Request} request
 */
function fromServerOr(kept, request) {
  if (!kept) return fetchOrWipe(request);
  /** @type {Promise<Response>} */
  const tooLate = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS, kept));
  return Promise.race([fromServer(request).catch(() => kept), tooLate]);
}

/**
 * The thumbnail stands in for every view of its sighting.
 * @param {string} path
 */
function keptPicture(path) {
  const options = { cacheName: PERSONAL_CACHE, ignoreSearch: true, ignoreVary: true };
  return caches.match(path.replace(/\w+$/, "thumbnail"), options);
}

/** @param {Request} request */
async function putAside(request) {
  const cache = await caches.open(PERSONAL_CACHE);
  await cache.put("/shared", new Response(await request.formData()));
  return Response.redirect("/#/identify", SEE_OTHER);
}
