// The items of a review queue: which of them the keys act on, and skipping.
import { showSelection } from "./selection.js";
import { settle } from "./settling.js";

// An item is in view when this much of it shows, or, if it is very tall, when it fills this much of the window.
const SHARE_IN_VIEW = 0.5;

// A skipped item stays away until the queue is opened again. If a redraw brought it back, the next key would act on it.
const skipped = new Set();

export function listenForQueueChanges() {
  window.addEventListener("hashchange", () => skipped.clear());
  for (const type of ["scroll", "resize", "focusin"]) {
    window.addEventListener(type, markItemInView, { passive: true });
  }
}

// Marks and returns the first item in view, or the one in view that the person is working in. There may be none.
export function markItemInView() {
  const items = [...document.querySelectorAll("#nabi .item")];
  const inView = items.filter(isInView);
  const marked = inView.find((item) => item.contains(document.activeElement)) ?? inView[0];
  for (const item of items) {
    item.classList.toggle("marked", item === marked);
  }
  return marked;
}

function isInView(item) {
  const { top, bottom, height } = item.getBoundingClientRect();
  const showing = Math.min(bottom, window.innerHeight) - Math.max(top, coveredDownTo());
  return showing >= SHARE_IN_VIEW * Math.min(height, window.innerHeight);
}

// An offer stays at the top of the window, over the items.
function coveredDownTo() {
  return document.querySelector(".offer.on-top")?.getBoundingClientRect().bottom ?? 0;
}

export function moveMark(steps) {
  const items = [...document.querySelectorAll("#nabi .item")];
  const next = items[items.indexOf(markItemInView()) + steps];
  if (!next) return;
  next.tabIndex = -1;
  next.scrollIntoView({ block: "center" });
  next.focus({ preventScroll: true });
}

export function skipItem(item) {
  skipped.add(identityOf(item));
  item.remove();
  showSelection(document);
  markItemInView();
  settle(document.querySelector("#nabi"));
}

export function removeSkippedItems(root) {
  for (const item of root.querySelectorAll(".item, .offer")) {
    if (skipped.has(identityOf(item))) item.remove();
  }
}

// An item is known by the ids that its form would send.
function identityOf(item) {
  const fields = item.querySelectorAll("input[type=hidden], input[type=checkbox]");
  return [...fields].map((field) => field.value).join();
}
