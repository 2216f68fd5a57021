// What layout.html tells the scripts: who reads the screen, and the texts in their language.
import { find } from "./dom.js";

/**
 * @typedef {"answers" | "cancel" | "close" | "empty_share" | "kept" | "name" | "no_page" | "offline" | "open"
 *   | "ready" | "retry" | "send" | "sending" | "shared" | "stored" | "unanswered" | "undo" | "unreadable"
 *   | "unstored" | "working"} Word
 * @typedef {"busy" | "discard" | "stopped" | "offline" | "ready" | "sending"} BulkWord
 * @typedef {Record<Word, string> & { bulk: Record<BulkWord, string>, outbox: Record<string, string> }} Words
 */

// The words come with the first screen. If that fails to load, the retry button still needs a label.
const NO_WORD = "↻";

/** @param {string} name */
function attribute(name) {
  return document.querySelector(`[${name}]`)?.getAttribute(name) ?? "";
}

/** Who the screen was drawn for. The server refuses the page's requests once the browser is signed in as another. */
export function pageOwner() {
  return attribute("data-owner");
}

export function pageLanguage() {
  return find(document, ".shell", HTMLElement).lang;
}

export function largestFileBytes() {
  return Number(attribute("data-largest-file"));
}

/** @returns {Words} */
function words() {
  return JSON.parse(attribute("data-words"));
}

/** @param {Word} name */
export function word(name) {
  return attribute("data-words") ? words()[name] : NO_WORD;
}

/**
 * @param {BulkWord} name
 * @param {Record<string, string | number>} [values] for the text's {blanks}
 */
export function bulkWord(name, values = {}) {
  return words().bulk[name].replace(/\{(\w+)\}/g, (_, blank) => String(values[blank]));
}

/** The actions that may wait in the outbox, and what it calls each. */
export function outboxTitles() {
  return words().outbox;
}
