// Shows the screen that the address names, such as #/cat?id=7.
import { holdFocus, restoreDrafts, saveDrafts } from "./drafts.js";
import { finishScreen } from "./finishing.js";
import { keepScreen, keptScreen, noteOfAge } from "./kept.js";
import { listOutbox } from "./outbox_list.js";
import * as places from "./places.js";
import { markItemInView } from "./queue.js";
import { attempt, retryNow } from "./retrying.js";
import { call, Offline } from "./server.js";
import { settle } from "./settling.js";
import { localiseTimes } from "./times.js";
import { showError, word } from "./toast.js";

const POLLED = "[data-poll]";
const POLL_MS = 1000;
const POLL_AFTER_FAILURE_MS = 3000;
// The longest that a screen's buttons wait for the screen before it to arrive.
const GOING_BACK_MS = 10000;
// On a signal that stalls, the kept copy is shown after this long, until the screen itself arrives.
const PATIENCE_MS = 4000;
const NOT_FOUND = 404;

let root;
// The address of the screen that is drawn. The browser's own is ahead of it while the next one loads.
let shown = null;
// Counts the requests for a screen, so that a slow reply cannot draw over a later one.
let latestTurn = 0;
// While a kept copy is on the screen, the signal has failed already, and the next copy need not wait for it.
let showsKeptCopy = false;

let afterFirstScreen;

export function startNavigation(element, whenDrawn) {
  root = element;
  afterFirstScreen = whenDrawn;
  window.addEventListener("hashchange", arrive);
  arrive();
}

function arrive() {
  noteArrival();
  retryNow();
  attempt(showScreen);
}

function noteArrival() {
  const visited = places.noteEntry();
  // The next page of a list starts at its top, even if it has been read before.
  const sameScreen = shown !== null && places.partsOf(shown).name === places.partsOf(location.hash).name;
  if (sameScreen && !visited) places.forgetScroll(location.hash);
}

export function shownAddress() {
  return shown;
}

export function isAt(address) {
  return places.keyOf(address) === places.keyOf(location.hash);
}

// `reply` may have brought the screen along, which saves a phone one round trip.
export function goTo(address, reply) {
  history.pushState(null, "", address);
  noteArrival();
  return showScreen({ reply: reply?.html ? reply : undefined });
}

// A tab that was opened on this screen has nothing of ours to go back to, so it opens `otherwise`.
export async function goBack(otherwise) {
  if (places.canGoBack()) {
    settle(root, GOING_BACK_MS);
    history.back();
  } else {
    await redirect(otherwise);
  }
}

function redirect(address) {
  places.replaceAddress(address);
  return showScreen();
}

// region: a selector; only that part is redrawn, if both the old screen and the new one have it.
export async function showScreen({ region, reply } = {}) {
  latestTurn += 1;
  const turn = latestTurn;
  const address = location.hash;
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

// Puts a handler's own markup into one element of the screen.
export function showInside(selector, reply) {
  const element = root.querySelector(selector);
  element.innerHTML = reply.html;
  localiseTimes(element);
  restoreDrafts(element, places.partsOf(shown).name, reply.version);
  element.scrollIntoView({ block: "nearest" });
  settle(root);
}

// Naming a cat shortens the screen, which can leave the confirmation out of sight.
export function revealNamedVisit() {
  root.querySelector(".visit:only-of-type .named")?.scrollIntoView({ block: "center" });
}

// A lost signal is still thrown, so that the screen is fetched again when it is back.
async function fetchOrShowKept(address, turn) {
  let arrived = false;
  const showKept = async () => {
    const kept = await keptScreen(address);
    const isDrawn = shown !== null && isAt(shown);
    if (kept && !arrived && !isDrawn && turn === latestTurn) draw(kept, address);
  };
  const timer = setTimeout(showKept, showsKeptCopy ? 0 : PATIENCE_MS);
  try {
    const screen = await fetchScreen(address);
    arrived = true;
    return screen;
  } catch (error) {
    if (error instanceof Offline) await showKept();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

async function fetchScreen(address) {
  const { name, query } = places.partsOf(address);
  try {
    return await call(`page_${name}`, query);
  } catch (error) {
    if (error.status === NOT_FOUND && !isAt("#/")) return { go: "#/", missing: true };
    throw error;
  }
}

function draw({ html, version, keptAt }, address, region) {
  const screen = document.createRange().createContextualFragment(html);
  const onlyRegion = region && root.querySelector(region) && screen.querySelector(region);
  const selector = onlyRegion ? region : ".shell";
  const oldPart = root.querySelector(selector);
  const newPart = screen.querySelector(selector);
  const moved = shown !== null && !isAt(shown) && !onlyRegion;
  const hadFocus = oldPart?.contains(document.activeElement);
  const restoreFocus = holdFocus(newPart);

  if (oldPart) {
    saveDrafts(oldPart);
    places.saveScroll(shown);
    oldPart.replaceWith(newPart);
  } else {
    root.prepend(newPart);
  }
  shown = address;
  showsKeptCopy = Boolean(keptAt);
  restoreDrafts(newPart, places.partsOf(address).name, version);
  if (keptAt) root.querySelector("#screen").prepend(noteOfAge(keptAt));
  finishScreen(root);
  listOutbox();
  if (!oldPart) afterFirstScreen();
  if (!onlyRegion) places.restoreScroll(address);
  const keptFocus = hadFocus && !moved && restoreFocus();
  if ((moved || hadFocus) && !keptFocus) root.querySelector("#screen").focus({ preventScroll: true });
  markItemInView();
  // A progress card is redrawn each second with the same button in the same place.
  if (selector !== POLLED) settle(onlyRegion ? newPart : root);
}

// Polling stops as soon as anything else asks for a screen.
async function poll(turn) {
  if (turn !== latestTurn) return;
  const ownTurn = turn + 1;
  try {
    await showScreen({ region: POLLED });
  } catch {
    setTimeout(() => poll(ownTurn), POLL_AFTER_FAILURE_MS);
  }
}
