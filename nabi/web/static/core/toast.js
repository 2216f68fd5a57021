// The messages at the bottom of the page: notices, warnings, errors, and work in progress.
import { find, targetOf } from "./dom.js";
import { settle } from "./double_taps.js";
import { word } from "./layout.js";

const NOTICE_MS = 12000;

/** @type {HTMLElement} */
let toast;
/** @type {string | null} */
let waitingText = null;

/** @param {HTMLElement} root */
export function addToast(root) {
  toast = document.createElement("div");
  toast.id = "toast";
  toast.setAttribute("role", "status");
  root.after(toast);
  // The second tap of a double tap would land on what the message covered.
  toast.addEventListener("click", (event) => targetOf(event).matches("button") && settle(root));
  // The screen grows by this much, so that whatever the toast covers can be scrolled clear of it.
  const leaveRoom = () => document.documentElement.style.setProperty("--toast-height", `${toast.offsetHeight}px`);
  new ResizeObserver(leaveRoom).observe(toast);
}

/**
 * Pressing it closes its message.
 * @param {string} label
 * @param {() => void} [onClick]
 */
export function toastButton(label, onClick = () => {}) {
  const button = document.createElement("button");
  button.textContent = label;
  button.addEventListener("click", () => {
    button.parentElement?.remove();
    settle(toast);
    onClick();
  });
  return button;
}

/**
 * @param {string} text
 * @param {string} classes
 * @param {HTMLElement[]} buttons
 */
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

/** @param {string} selector */
function remove(selector) {
  for (const message of toast.querySelectorAll(selector)) {
    message.remove();
  }
}

/**
 * A notice goes away by itself, or when the next one comes.
 * @param {string} text
 * @param {HTMLElement[]} buttons
 */
export function showNotice(text, buttons) {
  remove(".passing");
  const message = showLasting(text, "passing", buttons);
  setTimeout(() => message.remove(), NOTICE_MS);
}

/**
 * It stays until it is closed.
 * @param {string} text
 * @param {string} classes
 * @param {HTMLElement[]} buttons
 */
export function showLasting(text, classes, buttons) {
  return add(text, classes, [...buttons, toastButton(word("close"))]);
}

/**
 * Returns whether there was one.
 * @param {string} className
 */
export function removeLasting(className) {
  const message = toast.querySelector(`.${className}`);
  message?.remove();
  return Boolean(message);
}

/** @param {string} text */
export function showError(text) {
  showLasting(text, "bad error", []);
}

/**
 * Removes what a new action makes out of date.
 * @param {{ keepErrors: boolean }} options
 */
export function makeRoom({ keepErrors }) {
  remove(keepErrors ? ".passing" : ".passing, .error");
}

/** @param {string} text */
export function showBusy(text) {
  const message = toast.querySelector(".busy") ?? add(text, "busy", []);
  find(message, "span", HTMLElement).textContent = text;
}

/**
 * For long work that goes on beside the actions.
 * @param {HTMLElement} cancelButton
 */
export function showProgress(cancelButton) {
  const message = add("", "progress", [cancelButton]);
  const bar = message.appendChild(document.createElement("progress"));
  // A screen reader would read out every step.
  message.setAttribute("aria-live", "off");
  return {
    /**
     * @param {string} text
     * @param {number} share that is done, from 0 to 1
     */
    update(text, share) {
      find(message, "span", HTMLElement).textContent = text;
      bar.value = share;
    },
    remove: () => message.remove(),
  };
}

export function hideBusy() {
  remove(".busy");
}

/**
 * It cannot be closed, because it is the only sign that something has not been sent.
 * @param {() => void} retry
 */
export function showOffline(retry) {
  if (!toast.querySelector(".offline")) add("", "bad offline", [toastButton(word("retry"), retry)]);
  describeWaiting(waitingText);
}

/**
 * What the message about the signal says of unsent work, or null if there is none.
 * @param {string | null} text
 */
export function describeWaiting(text) {
  waitingText = text;
  const words = toast.querySelector(".offline span");
  if (words) words.textContent = text ?? word("offline");
}

export function hideOffline() {
  remove(".offline");
}

/**
 * A line at the window's top shows at once that a tap was taken.
 * @template T
 * @param {Promise<T>} work
 */
export function whileLoading(work) {
  const line = document.createElement("div");
  line.className = "loading-line";
  toast.after(line);
  return work.finally(() => line.remove());
}
