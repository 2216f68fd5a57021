// The messages at the bottom of the page: notices, warnings, errors, and work in progress.
import { settle } from "./settling.js";

const NOTICE_MS = 12000;
// The words come with the first screen. If that fails to load, the retry button still needs a label.
const NO_WORD = "↻";

let toast;
let waitingText = null;

export function addToast(root) {
  toast = document.createElement("div");
  toast.id = "toast";
  toast.setAttribute("role", "status");
  root.after(toast);
  // The second tap of a double tap would land on what the message covered.
  toast.addEventListener("click", ({ target }) => target.matches("button") && settle(root));
  // The screen grows by this much, so that whatever the toast covers can be scrolled clear of it.
  const leaveRoom = () => document.documentElement.style.setProperty("--toast-height", `${toast.offsetHeight}px`);
  new ResizeObserver(leaveRoom).observe(toast);
}

// One of the texts that layout.html gives in the reader's language.
export function word(name) {
  const shell = document.querySelector("[data-words]");
  return shell ? JSON.parse(shell.dataset.words)[name] : NO_WORD;
}

// Pressing it closes its message.
export function toastButton(label, onClick = () => {}) {
  const button = document.createElement("button");
  button.textContent = label;
  button.addEventListener("click", () => {
    button.parentElement.remove();
    settle(toast);
    onClick();
  });
  return button;
}

function add(text, classes, buttons) {
  const message = document.createElement("div");
  const words = document.createElement("span");
  words.textContent = text;
  message.className = `toast ${classes}`;
  message.append(words, ...buttons);
  // A new message goes on top, so that the older ones do not move under a finger.
  toast.prepend(message);
  if (buttons.length) settle(toast);
  return message;
}

function remove(selector) {
  for (const message of toast.querySelectorAll(selector)) {
    message.remove();
  }
}

// A notice goes away by itself, or when the next one comes.
export function showNotice(text, buttons) {
  remove(".passing");
  const message = showLasting(text, "passing", buttons);
  setTimeout(() => message.remove(), NOTICE_MS);
}

// It stays until it is closed.
export function showLasting(text, classes, buttons) {
  return add(text, classes, [...buttons, toastButton(word("close"))]);
}

// Returns whether there was one.
export function removeLasting(className) {
  const message = toast.querySelector(`.${className}`);
  message?.remove();
  return Boolean(message);
}

export function showError(text) {
  showLasting(text, "bad error", []);
}

// Removes what a new action makes out of date.
export function makeRoom({ keepErrors }) {
  remove(keepErrors ? ".passing" : ".passing, .error");
}

export function showBusy(text) {
  const message = toast.querySelector(".busy") ?? add(text, "busy", []);
  message.firstChild.textContent = text;
}

// For long work that goes on beside the actions. `update` takes its text, and the share that is done.
export function showProgress(cancelButton) {
  const message = add("", "progress", [cancelButton]);
  const bar = message.appendChild(document.createElement("progress"));
  // A screen reader would read out every step.
  message.setAttribute("aria-live", "off");
  return {
    update(text, share) {
      message.firstChild.textContent = text;
      bar.value = share;
    },
    remove: () => message.remove(),
  };
}

export function hideBusy() {
  remove(".busy");
}

// It cannot be closed, because it is the only sign that something has not been sent.
export function showOffline(retry) {
  if (!toast.querySelector(".offline")) add("", "bad offline", [toastButton(word("retry"), retry)]);
  describeWaiting(waitingText);
}

// What the message about the signal says of unsent work, or null if there is none.
export function describeWaiting(text) {
  waitingText = text;
  const words = toast.querySelector(".offline span");
  if (words) words.textContent = text ?? word("offline");
}

export function hideOffline() {
  remove(".offline");
}
