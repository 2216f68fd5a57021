// The dialog in which the server asks about an action.
import { settle } from "./settling.js";
import { localiseTimes } from "./times.js";

let dialog;

export function addQuestionDialog(root) {
  dialog = document.createElement("dialog");
  dialog.id = "question";
  dialog.tabIndex = -1;
  root.append(dialog);
  window.addEventListener("hashchange", () => dialog.close());
}

// Returns the button that was pressed, or null if the dialog was closed in another way.
export function ask(markup, reminder = "") {
  dialog.innerHTML = markup;
  dialog.prepend(reminder);
  dialog.setAttribute("aria-label", dialog.querySelector("h2")?.textContent ?? "");
  localiseTimes(dialog);
  dialog.showModal();
  // The focus is kept off the buttons, or someone who is still typing would answer with the space bar.
  dialog.focus();
  settle(dialog);
  return new Promise((resolve) => {
    let pressed = null;
    dialog.onclick = (event) => {
      pressed = event.target.closest("button");
      if (!pressed) return;
      event.preventDefault();
      dialog.close();
      // The second tap of a double tap would land on the screen behind.
      settle(dialog.parentElement);
    };
    dialog.onclose = () => {
      dialog.replaceChildren();
      resolve(pressed);
    };
  });
}
