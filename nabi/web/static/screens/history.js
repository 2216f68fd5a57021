// Where a person has been: how many of this app's screens lie behind them, and how far each was scrolled.
import { keyOf } from "../core/addresses.js";

/** @typedef {{ id: string, className: string, offset: number }} VisitInView */

/** @type {Map<string, { top: number, visit?: VisitInView }>} */
const scrolls = new Map();
let depth = -1;
// The visit that was in view on the screen drawn last. Adding a photo to it changes the address, but not the place.
/** @type {VisitInView | undefined} */
let lastVisit;

// Call it whenever the browser is at another history entry. Returns whether that entry was visited before.
export function noteEntry() {
  const visited = history.state?.depth !== undefined;
  depth = visited ? history.state.depth : depth + 1;
  history.replaceState({ depth }, "");
  // A screen arrives after its address, so the browser would scroll the wrong one.
  history.scrollRestoration = "manual";
  return visited;
}

export function canGoBack() {
  return depth > 0;
}

/** @param {string} address */
export function replaceAddress(address) {
  history.replaceState({ depth }, "", address);
}

/** @param {string} address */
export function saveScroll(address) {
  lastVisit = visitInView();
  scrolls.set(keyOf(address), { top: window.scrollY, visit: lastVisit });
}

/** @param {string} address */
export function forgetScroll(address) {
  scrolls.delete(keyOf(address));
}

/** @param {string} address */
export function restoreScroll(address) {
  const { top, visit } = scrolls.get(keyOf(address)) ?? { top: 0, visit: lastVisit };
  const section = visit && document.getElementById(visit.id);
  if (!visit || !section) {
    window.scrollTo(0, top);
    return;
  }
  // Naming a visit folds it up, so its top comes into view.
  const offset = section.className === visit.className ? visit.offset : Math.max(visit.offset, 0);
  window.scrollBy(0, section.getBoundingClientRect().top - offset);
}

// In a batch, the visits above grow and shrink, so a place is kept by the visit in the middle of the window.
function visitInView() {
  const visits = [...document.querySelectorAll(".visit")];
  if (visits.length < 2) return undefined;
  const section = visits.find((visit) => visit.getBoundingClientRect().bottom > window.innerHeight / 2);
  return section && { id: section.id, className: section.className, offset: section.getBoundingClientRect().top };
}
