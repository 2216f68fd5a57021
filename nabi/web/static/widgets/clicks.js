// What data-click can name: things that happen in the browser alone.
import { around, checked, findAll, targetOf } from "../core/dom.js";
import { enlarge, openComparison, turn } from "./comparison.js";
import { skipItem, unselect } from "./review_queue.js";

/** @type {Record<string, (control: HTMLButtonElement | HTMLInputElement) => void>} */
const CLICKS = {
  compare: (button) => openComparison(button.value),
  enlarge,
  print: () => window.print(),
  select: (input) => checked(input, HTMLInputElement).select(),
  skip: (button) => skipItem(checked(button.form, HTMLFormElement)),
  "tick-all": (button) => tickAll(around(button, "[data-ticks]", Element)),
  turn: (button) => turn(around(button, "dialog", HTMLDialogElement), Number(button.value)),
  unselect,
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
