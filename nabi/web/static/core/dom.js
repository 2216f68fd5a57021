// Finding elements, each with its type. Markup that lacks what a script needs fails here, by name.

/**
 * @template {Element} T
 * @typedef {new () => T} Kind
 */

/**
 * @template {Element} T
 * @param {unknown} found
 * @param {Kind<T>} kind
 * @param {string} [selector] for the error's message
 * @returns {T}
 */
export function checked(found, kind, selector = "") {
  if (found instanceof kind) return found;
  throw new TypeError(`The page has no ${kind.name} ${selector}`);
}

/**
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {Kind<T>} kind
 */
export function find(parent, selector, kind) {
  return checked(parent.querySelector(selector), kind, selector);
}

/**
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {Kind<T>} kind
 */
export function findAll(parent, selector, kind) {
  return [...parent.querySelectorAll(selector)].map((found) => checked(found, kind, selector));
}

/**
 * @template {Element} T
 * @param {Element} element
 * @param {string} selector
 * @param {Kind<T>} kind
 */
export function around(element, selector, kind) {
  return checked(element.closest(selector), kind, selector);
}

/** @param {Event} event */
export function targetOf(event) {
  return checked(event.target, Element);
}

/** The element that holds the screens, and outlives them. */
export function pageRoot() {
  return find(document, "#nabi", HTMLElement);
}

/**
 * Has the browser ask before the tab closes. Returns a function that ends this.
 * @param {() => boolean} [wouldLoseWork]
 */
export function askBeforeLeaving(wouldLoseWork = () => true) {
  /** @param {Event} event */
  const ask = (event) => wouldLoseWork() && event.preventDefault();
  window.addEventListener("beforeunload", ask);
  return () => window.removeEventListener("beforeunload", ask);
}
