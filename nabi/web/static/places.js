// Where a person has been: how many of this app's screens lie behind them, and how far each was scrolled.

const FIRST_SCREEN = "identify";

const scrolls = new Map();
let depth = -1;

export function partsOf(address) {
  const [name, query = ""] = address.slice("#/".length).split("?");
  return { name: name || FIRST_SCREEN, query };
}

// Call it whenever the browser is at another history entry. Returns whether that entry was visited before.
export function noteEntry() {
  const visited = history.state?.depth !== undefined;
  depth = visited ? history.state.depth : depth + 1;
  history.replaceState({ depth }, "");
  // A screen arrives after its address, so the browser would scroll the wrong one.
  history.scrollRestoration = "manual";
  return visited;
}

export function canGoBack() {
  return depth > 0;
}

export function replaceAddress(address) {
  history.replaceState({ depth }, "", address);
}

export function saveScroll(address) {
  scrolls.set(keyOf(address), window.scrollY);
}

export function forgetScroll(address) {
  scrolls.delete(keyOf(address));
}

export function restoreScroll(address) {
  window.scrollTo(0, scrolls.get(keyOf(address)) ?? 0);
}

// "" and "#/identify" are one place.
export function keyOf(address) {
  const { name, query } = partsOf(address);
  return `${name}?${new URLSearchParams(query)}`;
}
