// What a person has typed, ticked, chosen or unfolded outlives the markup that it was done in.
import { find, findAll } from "../core/dom.js";

/**
 * @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement | HTMLButtonElement} Field
 * @typedef {Field | HTMLDetailsElement} Control
 * @typedef {string | boolean} Value A field's text, or whether a box is ticked or a fold is open.
 * @typedef {{ key: string, members: string[] }} Identity Which control it is, as in `identify`.
 * @typedef {{ version?: string, number: number }} Drawing The numbers tell which of two is older.
 * @typedef {{ base: Value, seen: Drawing }} Origin The server's value when the person began, and what showed it.
 * @typedef {Identity & Origin & { value: Value }} Draft What the person made of one control.
 */

const CONTROLS = "input:not([type=hidden]):not([type=file]), select, textarea, details, button";
// What a form offers besides may change with every redraw, and it is still that form.
const OFFERED = /^(proposed|offered_as)=/;

/** @type {Draft[]} */
let drafts = [];
/**
 * For each control on the screen. `drawn` is the value that the server last gave it.
 * @type {WeakMap<Element, Identity & Origin & { drawn: Value }>}
 */
const known = new WeakMap();
/**
 * For each form on the screen, the drawing that it came with.
 * @type {WeakMap<Element, Drawing>}
 */
const drawings = new WeakMap();
let drawingsSoFar = 0;

/**
 * Takes in markup that has just been drawn, and puts the drafts back into it.
 * @param {Element} part
 * @param {string} screen
 * @param {string} [version]
 */
export function restoreDrafts(part, screen, version) {
  drawingsSoFar += 1;
  const drawing = { version, number: drawingsSoFar };
  for (const form of within(part, "form")) {
    drawings.set(form, drawing);
  }
  // All are read before any is set, because ticking one radio button clears another.
  const controls = controlsIn(part).map((control) => {
    const drawn = currentValue(control);
    return { control, state: { ...identify(control, screen), drawn, base: drawn, seen: drawing } };
  });
  for (const { control, state } of controls) {
    known.set(control, state);
    const draft = drafts.find((kept) => isSame(kept, state));
    if (!draft) continue;
    setValue(control, draft.value);
    if (draft.base !== state.drawn) Object.assign(state, { base: draft.base, seen: draft.seen });
  }
}

/**
 * Call it before markup is replaced.
 * @param {Element} part
 */
export function saveDrafts(part) {
  const states = controlsIn(part).flatMap((control) => known.get(control) ?? []);
  drafts = drafts.filter((draft) => !states.some((state) => isSame(draft, state)));
  drafts.push(...controlsIn(part).flatMap(draftOf));
}

/**
 * Those of a form's fields, and of the <details> that hold it.
 * @param {HTMLFormElement} form
 */
export function draftsOf(form) {
  const around = findAll(document, "details", HTMLDetailsElement).filter((details) => details.contains(form));
  return [...around, ...controlsIn(form)].flatMap(draftOf);
}

/**
 * A field that has been changed again since `ended` was taken keeps its newer draft.
 * @param {Draft[]} ended
 */
export function endDrafts(ended) {
  for (const { value, ...identity } of ended) {
    drafts = drafts.filter((draft) => !(isSame(draft, identity) && draft.value === value));
    for (const control of controlsLike(identity, document.body)) {
      const state = known.get(control);
      if (state) state.drawn = value;
    }
  }
}

/**
 * The version that a form is sent with. It stays old while a draft hides a change that somebody else made.
 * @param {HTMLFormElement} form
 */
export function seenBy(form) {
  const hiding = controlsIn(form)
    .filter((control) => control.matches("[name]"))
    .flatMap(draftOf)
    .map((draft) => draft.seen);
  const [oldest] = [drawings.get(form) ?? [], hiding].flat().sort((one, other) => one.number - other.number);
  return oldest?.version;
}

/**
 * Returns a function that gives the focus to the same control in the new markup, and says whether there was one.
 * Without it, the rest of a half-typed name would be taken for the keys of a queue.
 * @param {Element} root
 */
export function holdFocus(root) {
  const focused = document.activeElement;
  const state = focused && known.get(focused);
  const [start, end] = hasCursor(focused) ? [focused.selectionStart, focused.selectionEnd] : [null, null];
  return () => {
    const twins = state ? controlsLike(state, root) : [];
    if (twins.length !== 1) return false;
    const [twin] = twins;
    twin.focus({ preventScroll: true });
    if (start !== null && hasCursor(twin)) twin.setSelectionRange(start, end);
    return true;
  };
}

/** @param {Element | null} element */
function hasCursor(element) {
  return element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
}

/** @param {Element} part */
function controlsIn(part) {
  return /** @type {Control[]} */ (within(part, CONTROLS));
}

/**
 * @param {Element} part
 * @param {string} selector
 */
function within(part, selector) {
  return [part, ...part.querySelectorAll(selector)].filter((element) => element.matches(selector));
}

/**
 * @param {Identity} identity
 * @param {Element} part
 */
function controlsLike(identity, part) {
  return controlsIn(part).filter((control) => {
    const state = known.get(control);
    return state && isSame(state, identity);
  });
}

/**
 * A list of one draft, or of none.
 * @param {Control} control
 * @returns {Draft[]}
 */
function draftOf(control) {
  const state = known.get(control);
  // A form that submits at every change has nothing unsent.
  if (!state || currentValue(control) === state.drawn || control.closest("[data-on-input], dialog")) return [];
  const { key, members, base, seen } = state;
  return [{ key, members, base, seen, value: currentValue(control) }];
}

/**
 * A form is known by its action and its hidden ids, and never by its place on the screen.
 * Its checkboxes and its sightings are its members: a group of photos is still that group after it has gained or
 * lost one.
 * @param {Control} control
 * @param {string} screen
 * @returns {Identity}
 */
function identify(control, screen) {
  const form = control.closest("form") ?? control.querySelector("form");
  /** @param {string} type */
  const pairs = (type) =>
    (form ? findAll(form, `input[type=${type}]`, HTMLInputElement) : []).map((input) => `${input.name}=${input.value}`);
  const sightings = pairs("hidden").filter((pair) => pair.startsWith("sighting="));
  const ids = pairs("hidden").filter((pair) => !sightings.includes(pair) && !OFFERED.test(pair));
  const key = JSON.stringify([screen, form?.dataset.call, ids, nameOf(control)]);
  return { key, members: isTickable(control) ? sightings : [...sightings, ...pairs("checkbox")] };
}

/**
 * @param {Identity} one
 * @param {Identity} other
 */
function isSame(one, other) {
  if (one.key !== other.key) return false;
  if (!one.members.length && !other.members.length) return true;
  return one.members.some((member) => other.members.includes(member));
}

/** @param {Control} control */
function nameOf(control) {
  if (control instanceof HTMLDetailsElement) return wordsOf(find(control, "summary", Element));
  if (control instanceof HTMLButtonElement) return `${control.name}=${control.value} ${control.textContent.trim()}`;
  if (isTickable(control)) return `${control.name}=${control.value}`;
  return control.name || control.closest("label")?.textContent.trim();
}

/**
 * Without its probability, which changes whenever another photo is named.
 * @param {Element} summary
 */
function wordsOf(summary) {
  const nodes = [...summary.childNodes].filter((node) => !(node instanceof Element && node.matches(".chance")));
  return nodes
    .map((node) => node.textContent)
    .join("")
    .trim();
}

/** @param {Control} control */
function isTickable(control) {
  return control.matches("[type=checkbox], [type=radio]");
}

/**
 * @param {Control} control
 * @returns {Value}
 */
function currentValue(control) {
  if (control instanceof HTMLDetailsElement) return control.open;
  return control instanceof HTMLInputElement && isTickable(control) ? control.checked : control.value;
}

/**
 * @param {Control} control
 * @param {Value} value
 */
function setValue(control, value) {
  // A menu may have lost the option that was chosen.
  if (control instanceof HTMLSelectElement && ![...control.options].some((option) => option.value === value)) return;
  if (control instanceof HTMLDetailsElement) control.open = Boolean(value);
  else if (control instanceof HTMLInputElement && isTickable(control)) control.checked = Boolean(value);
  else control.value = String(value);
}
