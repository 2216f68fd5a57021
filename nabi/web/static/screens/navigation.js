// Shows the screen that the address names, such as #/cat?id=7.
import { isAt, partsOf } from "../core/addresses.js";
import { find, findAll } from "../core/dom.js";
import { settle } from "../core/double_taps.js";
import { word } from "../core/layout.js";
import { attempt, retryNow } from "../core/retrying.js";
import { call, isNotFound, Offline } from "../core/server.js";
import { localiseTimes } from "../core/times.js";
import { showError, whileLoading } from "../core/toast.js";
import { keepScreen, keptScreen, noteOfAge } from "../offline/screen_copies.js";
import { skippedFields } from "../widgets/review_queue.js";
import { holdFocus, restoreDrafts, saveDrafts } from "./drafts.js";
import { canGoBack, forgetScroll, noteEntry, replaceAddress, restoreScroll, saveScroll } from "./history.js";

/** @import { Reply } from "../core/server.js" */
/** @typedef {Reply & { keptAt?: string, missing?: boolean }} Screen The server's reply, or a kept copy of one. */

const POLLED = "[data-poll]";
const LASTING = "[data-lasts]";
const REVEALED = "[data-reveal]";
const POLL_MS = 1000;
const RENEW_MS = 30000;
const POLL_AFTER_FAILURE_MS = 3000;
// The longest that a screen's buttons wait for the screen before it to arrive.
const GOING_BACK_MS = 10000;
// On a signal that stalls, the kept copy is shown after this long, until the screen itself arrives.
const PATIENCE_MS = 4000;

/** @type {HTMLElement} */
let root;
/** @type {(isFirst: boolean) => void} */
let onDrawn;
// The address of the screen that is drawn. The browser's own is ahead of it while the next one loads.
/** @type {string | null} */
let shown = null;
// Counts the requests for a screen, so that a slow reply cannot draw over a later one.
let latestTurn = 0;
// While a kept copy is on the screen, the signal has failed already, and the next copy need not wait for it.
let showsKeptCopy = false;
let latestMarkup = "";
/**
 * By an element's id, the reply that was put into it.
 * @type {Map<string, string>}
 */
const lasting = new Map();

/**
 * `completeScreen` is called as soon as a screen's markup is in place, before it is scrolled.
 * @param {HTMLElement} element
 * @param {(isFirst: boolean) => void} completeScreen
 */
export function startNavigation(element, completeScreen) {
  root = element;
  onDrawn = completeScreen;
  window.addEventListener("hashchange", arrive);
  document.addEventListener("visibilitychange", renew);
  setInterval(renew, RENEW_MS);
  arrive();
}

function arrive() {
  noteArrival();
  retryNow();
  attempt(showScreen);
}

function noteArrival() {
  const visited = noteEntry();
  // The next page of a list starts at its top, even if it has been read before.
  const sameScreen = shown !== null && partsOf(shown).name === partsOf(location.hash).name;
  if (sameScreen && !visited) forgetScroll(location.hash);
}

function shownAddress() {
  return shown ?? "";
}

/** Where an action is made. Someone who has just chosen a filter, such as a colony, is at its address already. */
export function presentAddress() {
  return partsOf(shownAddress()).name === partsOf(location.hash).name ? location.hash : shownAddress();
}

/** @param {string} address */
export async function redrawIfShown(address) {
  if (isAt(address)) await showScreen();
}

/**
 * `reply` may have brought the screen along, which saves a phone one round trip.
 * @param {string} address
 * @param {Reply} [reply]
 */
export function goTo(address, reply) {
  history.pushState(null, "", address);
  noteArrival();
  return showScreen({ reply: reply?.html ? reply : undefined });
}

/**
 * A tab that was opened on this screen has nothing of ours to go back to, so it opens `otherwise`.
 * @param {string} otherwise
 */
export async function goBack(otherwise) {
  if (canGoBack()) {
    settle(root, GOING_BACK_MS);
    history.back();
  } else {
    await redirect(otherwise);
  }
}

/** @param {string} address */
function redirect(address) {
  replaceAddress(address);
  return showScreen();
}

/**
 * `region` is a selector. Only that part is redrawn, if both the old screen and the new one have it.
 * @param {{ region?: string, reply?: Reply }} [options]
 * @returns {Promise<void>}
 */
export async function showScreen({ region, reply } = {}) {
  latestTurn += 1;
  const turn = latestTurn;
  const address = location.hash;
  /** @type {Screen} */
  const screen = reply ? { html: reply.html, version: reply.version } : await fetchOrShowKept(address, turn);
  if (turn !== latestTurn) return;
  if (screen.go) {
    await redirect(screen.go);
    if (screen.missing) showError(word("no_page"));
    return;
  }
  // A button that is replaced between its press and its release gets no click.
  const isPressed = region === POLLED && root.querySelector(`${POLLED} button:active`);
  if (!isPressed) draw(screen, address, region);
  keepScreen(address, screen);
  if (root.querySelector(POLLED)) setTimeout(() => poll(turn), POLL_MS);
}

/**
 * Puts a handler's own markup into one element of the screen.
 * @param {string} selector
 * @param {Reply} reply
 */
export function showInside(selector, reply) {
  const element = find(root, selector, Element);
  element.innerHTML = reply.html ?? "";
  if (element.matches(LASTING)) lasting.set(element.id, element.innerHTML);
  localiseTimes(element);
  restoreDrafts(element, partsOf(shownAddress()).name, reply.version);
  element.scrollIntoView({ block: "nearest" });
  settle(root);
}

/**
 * Draws the screen again after an action, and brings into view what comes next.
 * @param {string} [region]
 */
export async function showOutcome(region) {
  const before = [...root.querySelectorAll(REVEALED)].map(placeOf);
  const itemBefore = root.querySelector(".item");
  await showScreen({ region });
  if (itemBefore) window.scrollTo(0, 0);
  const added = [...root.querySelectorAll(REVEALED)].filter((element) => !before.includes(placeOf(element)));
  // In a batch, the person may have gone on to another visit.
  const wanted = added.filter((element) => isInView(element.closest(".visit") ?? element));
  wanted.at(-1)?.scrollIntoView({ block: "nearest" });
}

/** @param {Element} element */
function isInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < window.innerHeight;
}

/** @param {Element} element */
function placeOf(element) {
  return `${element.closest("[id]")?.id} ${element.className}`;
}

/** What others do meanwhile, such as a curator's reply, shows by itself. A screen that has not changed stays. */
async function renew() {
  const [address, turn] = [location.hash, latestTurn];
  if (document.hidden || !root.querySelector("[data-renew]") || !isAt(shownAddress())) return;
  const reply = await fetchScreen(address).catch(() => null);
  const isInUse = turn !== latestTurn || root.querySelector("button:active, dialog[open]");
  if (!reply?.html || reply.error || reply.html === latestMarkup || isInUse) return;
  const before = placesOfButtons();
  await showScreen({ reply });
  // Nothing has moved under the finger, so the next tap need not wait.
  if (placesOfButtons() === before) settle(root, 0);
}

function placesOfButtons() {
  const buttons = findAll(root, "button", HTMLButtonElement);
  return JSON.stringify(buttons.map((button) => [button.form?.id, button.value, button.getBoundingClientRect()]));
}

/**
 * A lost signal is still thrown, so that the screen is fetched again when it is back.
 * @param {string} address
 * @param {number} turn
 */
async function fetchOrShowKept(address, turn) {
  const isPolling = isAt(shownAddress()) && root.querySelector(POLLED);
  let arrived = false;
  const showKept = async () => {
    const kept = await keptScreen(address);
    const isDrawn = shown !== null && isAt(shown);
    if (kept && !arrived && !isDrawn && turn === latestTurn) draw(kept, address);
  };
  const timer = setTimeout(showKept, showsKeptCopy ? 0 : PATIENCE_MS);
  try {
    const screen = await (isPolling ? fetchScreen(address) : whileLoading(fetchScreen(address)));
    arrived = true;
    return screen;
  } catch (error) {
    if (error instanceof Offline) await showKept();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

/**
 * @param {string} address
 * @returns {Promise<Screen>}
 */
async function fetchScreen(address) {
  const { name, query } = partsOf(address);
  try {
    return await call(`page_${name}`, query + skippedFields());
  } catch (error) {
    if (isNotFound(error) && !isAt("#/")) return { go: "#/", missing: true };
    throw error;
  }
}

/**
 * @param {Screen} screen
 * @param {string} address
 * @param {string} [region]
 */
function draw({ html = "", version, keptAt }, address, region) {
  const screen = document.createRange().createContextualFragment(html);
  const onlyRegion = region && root.querySelector(region) && screen.querySelector(region);
  const selector = onlyRegion ? region : ".shell";
  const oldPart = root.querySelector(selector);
  const newPart = find(screen, selector, Element);
  const moved = shown !== null && !isAt(shown) && !onlyRegion;
  const hadFocus = oldPart?.contains(document.activeElement);
  const restoreFocus = holdFocus(newPart);

  if (oldPart) {
    saveDrafts(oldPart);
    saveScroll(shownAddress());
    oldPart.replaceWith(newPart);
  } else {
    root.prepend(newPart);
  }
  for (const element of newPart.querySelectorAll(LASTING)) element.innerHTML = lasting.get(element.id) ?? "";
  shown = address;
  showsKeptCopy = Boolean(keptAt);
  if (!onlyRegion) latestMarkup = html;
  restoreDrafts(newPart, partsOf(address).name, version);
  if (keptAt) find(root, "#screen", HTMLElement).prepend(noteOfAge(keptAt));
  onDrawn(!oldPart);
  if (!onlyRegion) restoreScroll(address);
  const keptFocus = hadFocus && !moved && restoreFocus();
  if ((moved || hadFocus) && !keptFocus) find(root, "#screen", HTMLElement).focus({ preventScroll: true });
  // A progress card is redrawn each second with the same button in the same place.
  if (selector !== POLLED) settle(onlyRegion ? newPart : root);
}

/**
 * Polling stops as soon as anything else asks for a screen.
 * @param {number} turn
 */
async function poll(turn) {
  if (turn !== latestTurn) return;
  const ownTurn = turn + 1;
  try {
    await showScreen({ region: POLLED });
  } catch {
    setTimeout(() => poll(ownTurn), POLL_AFTER_FAILURE_MS);
  }
}
