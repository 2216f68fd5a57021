// Fields that show results while one types.
import { attempt } from "./retrying.js";
import { call } from "./server.js";
import { settle } from "./settling.js";

// For each field, the text that it last asked about.
const asked = new WeakMap();

export function listenForSearches(root) {
  for (const type of ["input", "focusin"]) {
    root.addEventListener(type, ({ target }) => {
      if (target.dataset.live) searchIfChanged(target);
    });
  }
}

// A draft brings back a field's text, but not its results.
export function repeatSearches(root) {
  for (const input of root.querySelectorAll("[data-live]")) {
    if (input.value) searchIfChanged(input);
  }
}

function searchIfChanged(input) {
  if (asked.get(input) === input.value) return;
  const query = input.value;
  asked.set(input, query);
  attempt(() => search(input, query));
}

async function search(input, query) {
  // If the person has typed more, a later reply will fill the results.
  const isWanted = () => input.isConnected && query === input.value;
  if (!isWanted()) return;
  const reply = await call(input.dataset.live, new URLSearchParams({ q: query }));
  if (!isWanted()) return;
  const results = input.parentElement.nextElementSibling;
  results.innerHTML = reply.html;
  settle(results);
}
