// The dialog that pins a visit's photo, while its candidates slide past. The browser does the swiping.
import { settle } from "./settling.js";
import { listenForZoom, zoom } from "./zooming.js";

// The id of the slide in view, so that a reply which redraws the screen does not close it.
let shown = null;

export function openComparison(slideId) {
  const slide = document.getElementById(slideId);
  const dialog = slide.closest("dialog");
  dialog.addEventListener("submit", close);
  dialog.addEventListener("close", forget);
  dialog.addEventListener("keydown", turnByKey);
  slide.parentElement.addEventListener("scroll", noteNearest);
  listenForZoom(dialog);
  dialog.showModal();
  slide.scrollIntoView({ block: "nearest", inline: "center" });
  settle(dialog);
  note(slide);
}

export function reopenComparison() {
  const slide = shown && document.getElementById(shown);
  // A visit that has been named meanwhile keeps its dialog folded away.
  if (!slide || slide.closest("details:not([open])")) forget();
  else if (!slide.closest("dialog").open) openComparison(shown);
}

export function turn(dialog, steps) {
  const slides = dialog.querySelector(".slides");
  slides.scrollBy({ left: steps * slides.clientWidth, behavior: "smooth" });
}

export function enlarge(button) {
  const pane = button.closest(".viewer").querySelector(".pane");
  // The time keeps the browser from showing a picture that it cached before the box moved.
  pane.querySelector("img").src = `/picture/${button.value}/around?at=${Date.now()}`;
  zoom(pane, 1);
  for (const other of button.parentElement.children) {
    other.setAttribute("aria-pressed", other === button);
  }
}

// At once, since an open dialog would cover the toast that says what became of the decision.
function close({ currentTarget: dialog }) {
  forget();
  dialog.close();
}

function forget() {
  shown = null;
}

function noteNearest({ currentTarget: slides }) {
  if (!slides.closest("dialog").open) return;
  const distance = (slide) => Math.abs(slide.getBoundingClientRect().left - slides.getBoundingClientRect().left);
  note([...slides.children].sort((one, other) => distance(one) - distance(other))[0]);
}

// Its place is counted on the screen, since a cat that has stepped back keeps its place in the markup.
function note(slide) {
  shown = slide.id;
  const slides = [...slide.parentElement.children];
  const place = slides.filter((other) => other.offsetLeft <= slide.offsetLeft).length;
  slide.closest("dialog").querySelector(".place").value = `${place}/${slides.length}`;
}

function turnByKey(event) {
  const steps = { ArrowLeft: -1, ArrowRight: 1 } [event.key];
  if (steps && !event.target.matches("input, .pane")) turn(event.currentTarget, steps);
}
