// The items of a review queue: which one the keys act on, skipping one, and deciding several together.
import { around, find, findAll, pageRoot } from "../core/dom.js";
import { settle } from "../core/double_taps.js";

// An item is in view when this much of it shows, or, if it is very tall, when it fills this much of the window.
const SHARE_IN_VIEW = 0.5;
const STEPS = new Map([
  ["j", 1],
  ["k", -1],
]);
const SELECTED = ".item .select:checked";

/**
 * A skipped item stays away until the queue is opened again. If a redraw brought it back, the next key would act on it.
 * @type {Set<string>}
 */
const skipped = new Set();

/** @param {HTMLElement} root */
export function listenToReviewQueue(root) {
  root.addEventListener("change", showSelection);
  window.addEventListener("hashchange", () => skipped.clear());
  for (const type of ["scroll", "resize", "focusin"]) {
    window.addEventListener(type, markItemInView, { passive: true });
  }
}

/**
 * Call it with each screen that has just been drawn.
 * @param {HTMLElement} root
 */
export function restoreReviewQueue(root) {
  for (const item of root.querySelectorAll(".item, .offer")) {
    if (skipped.has(identityOf(item))) item.remove();
  }
  showSelection();
}

// == The marked item ==

/**
 * The place of the first item in view, or of the one in view that the person is working in. It is -1 if none is.
 * @param {{ top: number, bottom: number, hasFocus: boolean }[]} items in pixels from the window's top
 * @param {number} windowHeight
 * @param {number} coveredDownTo how far something that stays at the window's top reaches
 */
export function placeToMark(items, windowHeight, coveredDownTo) {
  const inView = items.filter(({ top, bottom }) => {
    const showing = Math.min(bottom, windowHeight) - Math.max(top, coveredDownTo);
    return showing >= SHARE_IN_VIEW * Math.min(bottom - top, windowHeight);
  });
  return items.indexOf(inView.find((item) => item.hasFocus) ?? inView[0]);
}

/** @returns {HTMLElement | undefined} */
export function markItemInView() {
  const items = allItems();
  const boxes = items.map((item) => {
    const { top, bottom } = item.getBoundingClientRect();
    return { top, bottom, hasFocus: item.contains(document.activeElement) };
  });
  const offerBottom = document.querySelector(".offer.on-top")?.getBoundingClientRect().bottom ?? 0;
  const marked = items[placeToMark(boxes, window.innerHeight, offerBottom)];
  for (const item of items) {
    item.classList.toggle("marked", item === marked);
  }
  return marked;
}

function allItems() {
  return findAll(document, "#nabi .item", HTMLElement);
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
  const marked = markItemInView();
  const steps = STEPS.get(key);
  if (steps) {
    moveMark(marked, steps);
    return;
  }
  const selector = `[data-key="${CSS.escape(key)}"]`;
  const control = marked?.querySelector(selector) ?? document.querySelector(`.offer ${selector}`);
  if (control instanceof HTMLElement) control.click();
}

/**
 * @param {HTMLElement | undefined} marked
 * @param {number} steps
 */
function moveMark(marked, steps) {
  const items = allItems();
  const next = items[(marked ? items.indexOf(marked) : -1) + steps];
  if (!next) return;
  next.tabIndex = -1;
  next.scrollIntoView({ block: "center" });
  next.focus({ preventScroll: true });
}

// == Skipping ==

/** @param {Element} item */
export function skipItem(item) {
  skipped.add(identityOf(item));
  item.remove();
  showSelection();
  markItemInView();
  settle(pageRoot());
}

/**
 * An item is known by the ids that its form would send.
 * @param {Element} item
 */
function identityOf(item) {
  const fields = findAll(item, "input[type=hidden], input[type=checkbox]", HTMLInputElement);
  return fields.map((field) => field.value).join();
}

// == Selected items: a choice in one of them applies to the ticked photos of all ==

function showSelection() {
  const [bar] = findAll(document, ".inbox ~ .selection", HTMLElement);
  if (!bar) return;
  const forms = selectedForms();
  bar.hidden = !forms.length;
  find(bar, "b", HTMLElement).textContent = String(forms.flatMap(tickedIn).length);
}

export function unselect() {
  for (const checkbox of findAll(document, SELECTED, HTMLInputElement)) {
    checkbox.checked = false;
  }
  showSelection();
}

/**
 * The forms that go along with this one, which is among them.
 * @param {HTMLFormElement} form
 */
export function decidedWith(form) {
  return form.querySelector(".select:checked") ? selectedForms() : [form];
}

/** @param {HTMLFormElement} form */
export function tickedIn(form) {
  return new FormData(form).getAll("sighting").map(String);
}

function selectedForms() {
  return [...document.querySelectorAll(SELECTED)].map((checkbox) => around(checkbox, "form", HTMLFormElement));
}
