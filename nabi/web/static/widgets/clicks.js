// What data-click can name: things that happen in the browser alone.
import { around, checked, findAll, targetOf } from "../core/dom.js";
import { attempt } from "../core/retrying.js";
import { showScreen } from "../screens/navigation.js";
import { enlarge, openComparison, turn } from "./comparison.js";
import { turnOff, turnOn } from "./notifications.js";
import { skipItem, unskip } from "./review_queue.js";
import { drawCard, shareCard } from "./share_card.js";

/** @type {Record<string, (control: HTMLButtonElement | HTMLInputElement) => void>} */
const CLICKS = {
  compare: (button) => openComparison(button.value),
  "draw-card": (button) => attempt(() => drawCard(JSON.parse(button.value))),
  enlarge,
  "notifications-off": () => attempt(turnOff),
  "notifications-on": () => attempt(turnOn),
  print,
  select: (input) => checked(input, HTMLInputElement).select(),
  "share-card": shareCard,
  skip: (button) => skipItem(around(button, ".item", HTMLElement)) && attempt(showScreen),
  "tick-all": (button) => tickAll(around(button, "[data-ticks]", Element)),
  turn: (button) => turn(around(button, "dialog", HTMLDialogElement), Number(button.value)),
  unskip: () => {
    unskip();
    attempt(showScreen);
  },
};

/** @param {HTMLElement} root */
export function listenForClicks(root) {
  root.addEventListener("click", (event) => {
    const control = targetOf(event).closest("[data-click]");
    if (control instanceof HTMLButtonElement || control instanceof HTMLInputElement) {
      CLICKS[control.dataset.click ?? ""](control);
    }
  });
}

/** A picture that has never been scrolled to would be missing on paper. */
async function print() {
  const images = [...document.images];
  for (const image of images) image.loading = "eager";
  await Promise.allSettled(images.map((image) => image.decode()));
  window.print();
}

/**
 * If all are ticked already, it clears them.
 * @param {Element} group
 */
function tickAll(group) {
  const checkboxes = findAll(group, "input[type=checkbox]", HTMLInputElement);
  const allTicked = checkboxes.every((checkbox) => checkbox.checked);
  for (const checkbox of checkboxes) {
    checkbox.checked = !allTicked;
  }
}
