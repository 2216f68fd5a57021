// Fields that show results while one types: from the server, or from a list that is on the screen already.
import { checked, findAll } from "../core/dom.js";
import { settle } from "../core/double_taps.js";
import { attempt } from "../core/retrying.js";
import { call, Offline } from "../core/server.js";
import { keptCatsCalled } from "../offline/screen_copies.js";

/**
 * For each field, the text that it last asked about.
 * @type {WeakMap<HTMLInputElement, string>}
 */
const asked = new WeakMap();

/** @param {HTMLElement} root */
export function listenForSearches(root) {
  for (const type of ["input", "focusin"]) {
    root.addEventListener(type, ({ target }) => {
      if (!(target instanceof HTMLInputElement)) return;
      const { live, filter } = target.dataset;
      if (live) searchIfChanged(target);
      if (filter && type === "input") hideOthers(findAll(root, filter, HTMLElement), target.value);
    });
  }
}

/**
 * A draft brings back a field's text, but not its results.
 * @param {HTMLElement} root
 */
export function repeatSearches(root) {
  for (const input of findAll(root, "[data-live]", HTMLInputElement)) {
    if (input.value) searchIfChanged(input);
  }
}

/** @param {HTMLInputElement} input */
function searchIfChanged(input) {
  if (asked.get(input) === input.value) return;
  const query = input.value;
  asked.set(input, query);
  attempt(() => search(input, query));
}

/**
 * @param {HTMLInputElement} input
 * @param {string} query
 */
async function search(input, query) {
  // If the person has typed more, a later reply will fill the results.
  const isWanted = () => input.isConnected && query === input.value;
  if (!isWanted()) return;
  const results = checked(input.parentElement?.nextElementSibling, Element);
  /** @param {Node[]} found */
  const show = (...found) => {
    if (!isWanted()) return;
    results.replaceChildren(...found);
    settle(results);
  };
  try {
    const reply = await call(input.dataset.live ?? "", new URLSearchParams({ q: query }));
    show(document.createRange().createContextualFragment(reply.html ?? ""));
  } catch (error) {
    if (error instanceof Offline) show(...(await keptCatsCalled(query)));
    throw error;
  }
}

/**
 * @param {HTMLElement[]} items
 * @param {string} text
 */
function hideOthers(items, text) {
  const wanted = text.trim().toLowerCase();
  for (const item of items) {
    item.hidden = !item.textContent.toLowerCase().includes(wanted);
  }
}
