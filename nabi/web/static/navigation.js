// Shows the screen that the address names, such as #/cat?id=7.
import { showSavedBox } from "./drawing.js";
import { removeSkippedItems } from "./queue.js";
import { call, Refused } from "./server.js";
import { localiseTimes } from "./times.js";
import { attempt } from "./toast.js";

const FIRST_SCREEN = "identify";
const POLL_MS = 1000;
const POLL_AFTER_FAILURE_MS = 3000;
const PIXELS_BEFORE_SUBTAB = 60;

let root;
// Counts the requests for a screen, so that a slow reply cannot draw over a later one.
let latestTurn = 0;

export function startNavigation(element) {
  root = element;
  window.addEventListener("hashchange", () => attempt(() => showScreen({ moved: true })));
  attempt(showScreen);
}

// region: a selector; only that part is redrawn, if both the old screen and the new one have it.
// moved: the address has changed, so the reader starts at the top.
// html: the screen, if it came with an action's reply. That saves a phone one round trip.
export async function showScreen({ region, moved, html } = {}) {
  latestTurn += 1;
  const turn = latestTurn;
  const reply = html ? { html } : await fetchScreen();
  if (turn !== latestTurn) return;
  if (reply.go) {
    location.replace(reply.go);
    return;
  }
  draw(reply.html, region, moved);
  finishScreen();
  if (root.querySelector("[data-poll]")) setTimeout(() => poll(turn), POLL_MS);
}

// Puts a handler's own markup into one element of the screen.
export function showInside(selector, html) {
  const element = root.querySelector(selector);
  element.innerHTML = html;
  element.scrollIntoView({ block: "nearest" });
}

// Naming a cat shortens the screen, which can leave the confirmation out of sight.
export function revealNamedVisit() {
  root.querySelector(".visit:only-of-type .named")?.scrollIntoView({ block: "center" });
}

async function fetchScreen() {
  const [name, query] = location.hash.slice("#/".length).split("?");
  try {
    return await call(`page_${name || FIRST_SCREEN}`, query ?? "");
  } catch (error) {
    const noSuchScreen = name && error instanceof Refused;
    if (noSuchScreen) return { go: "#/" };
    throw error;
  }
}

function draw(html, region, moved) {
  const screen = document.createRange().createContextualFragment(html);
  if (region && root.querySelector(region) && screen.querySelector(region)) {
    root.querySelector(region).replaceWith(screen.querySelector(region));
    return;
  }
  const hadFocus = root.contains(document.activeElement);
  root.replaceChildren(screen);
  if (moved || hadFocus) root.querySelector("#screen").focus({ preventScroll: true });
  if (moved) window.scrollTo(0, 0);
}

// What the server cannot do for a screen.
function finishScreen() {
  document.documentElement.lang = root.firstElementChild.lang;
  removeSkippedItems(root);
  localiseTimes(root);
  showSavedBox(root);
  loadPicturesForPrinting();
  revealCurrentSubtab();
}

function loadPicturesForPrinting() {
  for (const image of root.querySelectorAll(".printed img")) {
    image.loading = "eager";
  }
}

function revealCurrentSubtab() {
  const subtab = root.querySelector(".subtabs [aria-current]");
  if (subtab) subtab.parentElement.scrollTo(subtab.offsetLeft - PIXELS_BEFORE_SUBTAB, 0);
}

// Polling stops as soon as anything else asks for a screen.
async function poll(turn) {
  if (turn !== latestTurn) return;
  const ownTurn = turn + 1;
  try {
    await showScreen({ region: "[data-poll]" });
  } catch {
    setTimeout(() => poll(ownTurn), POLL_AFTER_FAILURE_MS);
  }
}
