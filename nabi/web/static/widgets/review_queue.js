// A review queue shows one item at a time. The server sends several, so that skipping one needs no request.
import { findAll, pageRoot } from "../core/dom.js";
import { settle } from "../core/double_taps.js";

/**
 * A skipped item stays away until the queue is opened again. If a redraw brought it back, the next key would act on it.
 * @type {Set<string>}
 */
const skipped = new Set();

export function forgetSkipsOnLeaving() {
  window.addEventListener("hashchange", () => skipped.clear());
}

/** The fields that tell the server which items to look past. */
export function skippedFields() {
  return [...skipped].map((identity) => `&skipped=${identity}`).join("");
}

/** Call it with each screen that has just been drawn. */
export function showFirstItem() {
  const items = findAll(pageRoot(), ".item", HTMLElement);
  const [first, next] = items.filter((item) => !skipped.has(identityOf(item)));
  for (const item of items) {
    item.hidden = item !== first;
  }
  for (const note of findAll(pageRoot(), ".skipped", HTMLElement)) {
    note.hidden = Boolean(first);
  }
  for (const image of next ? findAll(next, "img", HTMLImageElement) : []) {
    image.loading = "eager";
  }
}

/**
 * Returns whether that was the last item on the screen. The server may have more.
 * @param {HTMLElement} item
 */
export function skipItem(item) {
  skipped.add(identityOf(item));
  turnTheQueue();
  return !pageRoot().querySelector(".item:not([hidden])");
}

export function unskip() {
  skipped.clear();
  turnTheQueue();
}

function turnTheQueue() {
  showFirstItem();
  window.scrollTo(0, 0);
  settle(pageRoot());
}

/**
 * An item is known by its data-ids, or else by the ids that its form would send.
 * @param {HTMLElement} item
 */
function identityOf(item) {
  const fields = findAll(item, "input:is([type=hidden], [type=checkbox])", HTMLInputElement);
  return item.dataset.ids ?? fields.map((field) => field.value).join("-");
}

/**
 * The key as data-key names it, or "" for a press that is no shortcut.
 * @param {Pick<KeyboardEvent, "code" | "ctrlKey" | "metaKey" | "altKey" | "repeat">} event
 */
export function shortcutOf({ code, ctrlKey, metaKey, altKey, repeat }) {
  if (ctrlKey || metaKey || altKey || repeat) return "";
  // `code` is the key's place on the keyboard, so the keys work with a Korean layout too.
  return code.replace(/^(Key|Digit|Numpad)/, "").toLowerCase();
}

/** @param {string} key */
export function pressKey(key) {
  const control = document.querySelector(`.item:not([hidden]) [data-key="${CSS.escape(key)}"]`);
  if (control instanceof HTMLElement) control.click();
}
