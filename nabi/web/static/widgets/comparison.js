// The dialog that pins a visit's photo, while its candidates slide past. The browser does the swiping.
import { around, checked, find, findAll, targetOf } from "../core/dom.js";
import { settle } from "../core/double_taps.js";

const MOST_ZOOM = 5;
const STEPS = new Map([
  ["ArrowLeft", -1],
  ["ArrowRight", 1],
]);

// The id of the slide in view, so that a reply which redraws the screen does not close it.
let shown = "";
let lastSpread = 0;

/** @param {string} slideId */
export function openComparison(slideId) {
  const slide = checked(document.getElementById(slideId), HTMLElement);
  const dialog = dialogOf(slide);
  dialog.addEventListener("submit", close);
  dialog.addEventListener("close", forget);
  dialog.addEventListener("keydown", turnByKey);
  dialog.addEventListener("input", zoomAll);
  dialog.addEventListener("touchstart", pinch, { passive: false });
  dialog.addEventListener("touchmove", pinch, { passive: false });
  around(slide, ".slides", Element).addEventListener("scroll", noteNearest);
  dialog.showModal();
  slide.scrollIntoView({ block: "nearest", inline: "center" });
  settle(dialog);
  note(slide);
}

export function reopenComparison() {
  const slide = document.getElementById(shown);
  // A visit that has been named meanwhile keeps its dialog folded away.
  if (!slide || slide.closest("details:not([open])")) forget();
  else if (!dialogOf(slide).open) openComparison(shown);
}

/** @param {Element} element */
function dialogOf(element) {
  return around(element, "dialog", HTMLDialogElement);
}

/**
 * At once, since an open dialog would cover the toast that says what became of the decision.
 * @param {Event} event
 */
function close(event) {
  forget();
  dialogOf(targetOf(event)).close();
}

function forget() {
  shown = "";
}

// == The slides ==

/**
 * @param {HTMLDialogElement} dialog
 * @param {number} steps
 */
export function turn(dialog, steps) {
  const slides = find(dialog, ".slides", Element);
  slides.scrollBy({ left: steps * slides.clientWidth, behavior: "smooth" });
}

/** @param {KeyboardEvent} event */
function turnByKey(event) {
  const steps = STEPS.get(event.key);
  const target = targetOf(event);
  if (steps && !target.matches("input, .pane")) turn(dialogOf(target), steps);
}

/** @param {Event} event */
function noteNearest(event) {
  const slides = targetOf(event);
  if (!dialogOf(slides).open) return;
  /** @param {Element} slide */
  const distance = (slide) => Math.abs(slide.getBoundingClientRect().left - slides.getBoundingClientRect().left);
  note(findAll(slides, ".slide", HTMLElement).sort((one, other) => distance(one) - distance(other))[0]);
}

/**
 * Its place is counted on the screen, since a cat that has stepped back keeps its place in the markup.
 * @param {HTMLElement} slide
 */
function note(slide) {
  shown = slide.id;
  const dialog = dialogOf(slide);
  const slides = findAll(dialog, ".slide", HTMLElement);
  const place = slides.filter((other) => other.offsetLeft <= slide.offsetLeft).length;
  find(dialog, ".place", HTMLOutputElement).value = `${place}/${slides.length}`;
}

/**
 * Shows another of a cat's photos in its pane.
 * @param {HTMLButtonElement | HTMLInputElement} button
 */
export function enlarge(button) {
  const pane = find(around(button, ".viewer", Element), ".pane", HTMLElement);
  find(pane, "img", HTMLImageElement).src = button.value;
  zoom(pane, 1);
  for (const other of button.parentElement?.children ?? []) {
    other.setAttribute("aria-pressed", String(other === button));
  }
}

// == Zooming: two fingers for one photo, and the slider for all of them ==

/**
 * The point at x and y, in pixels from the pane's corner, stays where it is. One finger then scrolls the pane.
 * @param {HTMLElement} pane
 * @param {number} factor
 */
function zoom(pane, factor, x = pane.clientWidth / 2, y = pane.clientHeight / 2) {
  const limited = Math.min(Math.max(factor, 1), MOST_ZOOM);
  const growth = limited / zoomOf(pane);
  const left = (pane.scrollLeft + x) * growth - x;
  const top = (pane.scrollTop + y) * growth - y;
  pane.style.setProperty("--zoom", String(limited));
  pane.scrollTo(left, top);
}

/** @param {HTMLElement} pane */
function zoomOf(pane) {
  return Number(pane.style.getPropertyValue("--zoom") || 1);
}

/** @param {Event} event */
function zoomAll(event) {
  const slider = checked(event.target, HTMLInputElement);
  for (const pane of findAll(dialogOf(slider), ".pane", HTMLElement)) {
    zoom(pane, Number(slider.value));
  }
}

/** @param {TouchEvent} event */
function pinch(event) {
  const pane = targetOf(event).closest(".pane");
  if (!(pane instanceof HTMLElement) || event.touches.length !== 2) return;
  if (event.cancelable) event.preventDefault();
  const [one, other] = event.touches;
  const spread = Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY);
  if (event.type === "touchmove" && lastSpread) {
    const corner = pane.getBoundingClientRect();
    const x = (one.clientX + other.clientX) / 2 - corner.left;
    const y = (one.clientY + other.clientY) / 2 - corner.top;
    zoom(pane, (zoomOf(pane) * spread) / lastSpread, x, y);
  }
  lastSpread = spread;
}
