// The keyboard: Enter in a field, and the single keys of the review queues.
import { markItemInView, moveMark } from "./queue.js";
import { TYPING_FIELDS } from "./settling.js";

// In these fields, Enter would press the form's first button, which is some other cat, or would send no photos.
const FIELDS_WITHOUT_ENTER = "input[data-live], [data-call=upload] input[list], [data-call=drop] input[list]";
const STEPS = { j: 1, k: -1 };

export function listenForKeys() {
  window.addEventListener("keydown", (event) => {
    const isEnter = event.key === "Enter";
    if (isEnter && event.target.matches(FIELDS_WITHOUT_ENTER)) event.preventDefault();
    else if (isEnter && !event.isComposing && event.target.matches("input[name=name]")) pressButtonBeside(event);
    else if (isShortcut(event)) pressInMarkedItem(event);
  });
}

// A name belongs to the button in its own row, which need not be the form's first.
function pressButtonBeside(event) {
  const button = event.target.closest(".row")?.querySelector("button");
  if (!button) return;
  event.preventDefault();
  button.click();
}

function isShortcut(event) {
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  const behindDialog = document.querySelector("dialog[open]");
  return !modified && !behindDialog && !event.repeat && !event.target.matches(TYPING_FIELDS);
}

function pressInMarkedItem(event) {
  // `code` is the key's place on the keyboard, so the keys work with a Korean layout too.
  const key = event.code.replace(/^(Key|Digit|Numpad)/, "").toLowerCase();
  const control = `[data-key="${CSS.escape(key)}"]`;
  const pressed = markItemInView()?.querySelector(control) ?? document.querySelector(`.offer ${control}`);
  if (key in STEPS) moveMark(STEPS[key]);
  else pressed?.click();
}
