// What the server cannot do for a screen.
import { reopenComparison } from "./compare.js";
import { showSavedBox } from "./drawing.js";
import { applyObservations } from "./observations.js";
import { removeSkippedItems } from "./queue.js";
import { repeatSearches } from "./search.js";
import { showSelection } from "./selection.js";
import { localiseTimes } from "./times.js";
import { word } from "./toast.js";

const PIXELS_BEFORE_SUBTAB = 60;

export function finishScreen(root) {
  document.documentElement.lang = root.querySelector(".shell").lang;
  setTitle(root);
  removeSkippedItems(root);
  localiseTimes(root);
  showSavedBox(root);
  repeatSearches(root);
  showSelection(root);
  applyObservations(root);
  reopenComparison();
  loadPicturesForPrinting(root);
  revealCurrentSubtab(root);
}

// For example, "Same cat? · Review · Nabi".
function setTitle(root) {
  const headings = [".subtabs [aria-current]", "h1"].map((selector) => root.querySelector(selector)?.textContent);
  document.title = [...headings, word("name")].filter(Boolean).map((text) => text.trim()).join(" · ");
}

function loadPicturesForPrinting(root) {
  for (const image of root.querySelectorAll(".printed img")) {
    image.loading = "eager";
  }
}

function revealCurrentSubtab(root) {
  const subtab = root.querySelector(".subtabs [aria-current]");
  if (subtab) subtab.parentElement.scrollTo(subtab.offsetLeft - PIXELS_BEFORE_SUBTAB, 0);
}
