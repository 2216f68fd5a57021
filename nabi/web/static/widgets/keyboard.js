// The keyboard: Enter in a field, and the single keys of the review queues.
import { targetOf } from "../core/dom.js";
import { TYPING_FIELDS } from "../core/double_taps.js";
import { pressKey, shortcutOf } from "./review_queue.js";

// In these fields, Enter would press the form's first button, which is some other cat, or would send no photos.
const FIELDS_WITHOUT_ENTER = "input[data-live], [data-call=upload] input[list], [data-call=drop] input[list]";

export function listenForKeys() {
  window.addEventListener("keydown", (event) => {
    const target = targetOf(event);
    const isEnter = event.key === "Enter";
    if (isEnter && target.matches(FIELDS_WITHOUT_ENTER)) event.preventDefault();
    else if (isEnter && !event.isComposing && target.matches("input[name=name]")) pressButtonBeside(event);
    else if (!target.matches(TYPING_FIELDS) && !document.querySelector("dialog[open]")) {
      const key = shortcutOf(event);
      if (key) pressKey(key);
    }
  });
}

/**
 * A name belongs to the button in its own row, which need not be the form's first.
 * @param {KeyboardEvent} event
 */
function pressButtonBeside(event) {
  const button = targetOf(event).closest(".row")?.querySelector("button");
  if (!button) return;
  event.preventDefault();
  button.click();
}
