// What has only just appeared is "settling": it takes no tap or key, so a double tap cannot land on it.
// styles/base.css says which controls wait.
import { targetOf } from "./dom.js";

const SETTLING_MS = 450;

export const TYPING_FIELDS = "input:not([type=checkbox]), textarea, select";

/** @type {WeakMap<Element, number>} */
const timers = new WeakMap();

/** @param {Element} element */
export function settle(element, milliseconds = SETTLING_MS) {
  clearTimeout(timers.get(element));
  element.classList.add("settling");
  timers.set(
    element,
    setTimeout(() => element.classList.remove("settling"), milliseconds),
  );
}

// The second tap on a dialog's button would land on whatever lies behind it, so then the whole page waits.
export function settleBehindDialogs() {
  window.addEventListener("close", () => settle(document.body), { capture: true });
}

// The style stops taps. This stops the clicks that keys make, except Enter in a field, which was meant for that field.
export function holdKeysWhileSettling() {
  /** @param {Event} event */
  const hold = (event) => {
    const waits = getComputedStyle(targetOf(event)).pointerEvents === "none";
    if (!waits || document.activeElement?.matches(TYPING_FIELDS)) return;
    event.preventDefault();
    event.stopPropagation();
  };
  window.addEventListener("click", hold, { capture: true });
}
