// The one message at the bottom of the page: a notice, an error, or work in progress.
import { Offline, Refused } from "./server.js";

const NOTICE_MS = 12000;
// The words come with the first screen. If that fails to load, the retry button still needs a label.
const NO_WORD = "↻";

let toast;
let hidingTimer;

export function addToast(root) {
  toast = document.createElement("div");
  toast.id = "toast";
  toast.role = "status";
  root.after(toast);
}

// One of the texts that layout.html gives in the reader's language.
export function word(name) {
  const shell = document.querySelector("[data-words]");
  return shell ? JSON.parse(shell.dataset.words)[name] : NO_WORD;
}

export function toastButton(label, onClick) {
  const button = document.createElement("button");
  button.textContent = label;
  button.addEventListener("click", onClick);
  return button;
}

function closeButton() {
  return toastButton(word("close"), hide);
}

function hide() {
  clearTimeout(hidingTimer);
  toast.className = "";
  toast.replaceChildren();
}

function show(text, classes, buttons) {
  hide();
  if (!text) return;
  const message = document.createElement("span");
  message.textContent = text;
  toast.className = `toast ${classes}`;
  toast.append(message, ...buttons);
}

// A notice goes away by itself. One without text only clears the toast.
export function showNotice(text, buttons) {
  show(text, "", [...buttons, closeButton()]);
  hidingTimer = setTimeout(hide, NOTICE_MS);
}

export function showError(text) {
  show(text, "bad", [closeButton()]);
}

export function showBusy(text) {
  show(text, "busy", []);
}

function offerRetry(work) {
  const retry = toastButton(word("retry"), () => {
    hide();
    attempt(work);
  });
  show(word("offline"), "bad offline", [retry, closeButton()]);
}

// Does work that needs the server. It shows a refusal, and offers to try again when the signal is lost.
export async function attempt(work) {
  try {
    await work();
  } catch (error) {
    if (error instanceof Refused) showError(error.message);
    else if (error instanceof Offline) offerRetry(work);
    else throw error;
  }
}
