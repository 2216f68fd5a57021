// A tap or a key cannot land on something that has only just appeared. nabi.css says which controls wait.

const SETTLING_MS = 450;

export const TYPING_FIELDS = "input:not([type=checkbox]), textarea, select";

const timers = new WeakMap();

export function settle(element, milliseconds = SETTLING_MS) {
  clearTimeout(timers.get(element));
  element.classList.add("settling");
  timers.set(element, setTimeout(() => element.classList.remove("settling"), milliseconds));
}

// The style stops taps. This stops the clicks that keys make, except Enter in a field, which was meant for that field.
export function holdKeysWhileSettling() {
  const hold = (event) => {
    const waits = getComputedStyle(event.target).pointerEvents === "none";
    if (!waits || document.activeElement.matches(TYPING_FIELDS)) return;
    event.preventDefault();
    event.stopPropagation();
  };
  window.addEventListener("click", hold, { capture: true });
}
