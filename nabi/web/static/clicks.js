// What data-click can name: things that happen in the browser alone.
import { enlarge, openComparison, turn } from "./compare.js";
import { skipItem } from "./queue.js";
import { unselect } from "./selection.js";

const CLICKS = {
  "compare": (button) => openComparison(button.value),
  "enlarge": enlarge,
  "print": () => window.print(),
  "select": (input) => input.select(),
  "skip": (button) => skipItem(button.form),
  "tick-all": (button) => tickAll(button.closest("[data-ticks]")),
  "turn": (button) => turn(button.closest("dialog"), Number(button.value)),
  "unselect": (button) => unselect(button.closest(".screen")),
};

export function listenForClicks(root) {
  root.addEventListener("click", (event) => {
    const control = event.target.closest("[data-click]");
    if (control) CLICKS[control.dataset.click](control);
  });
}

// If all are ticked already, it clears them.
function tickAll(group) {
  const checkboxes = [...group.querySelectorAll("input[type=checkbox]")];
  const allTicked = checkboxes.every((checkbox) => checkbox.checked);
  for (const checkbox of checkboxes) {
    checkbox.checked = !allTicked;
  }
}
