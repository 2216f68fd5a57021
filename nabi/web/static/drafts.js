// What a person has typed, ticked, chosen or unfolded outlives the markup that it was done in.
//
// A draft is plain data about one control:
//   key, members: which control it is, as in `identify`
//   value: what the person made of it
//   base, seen: the server's value when they began, and the drawing that showed it

const CONTROLS = "input:not([type=hidden]):not([type=file]), select, textarea, details, button";

let drafts = [];
// For each control on the screen: its key, members, base and seen, and `drawn`, the value that the server last gave it.
const known = new WeakMap();
// For each form on the screen: the drawing that it came with, as { version, number }. Numbers tell which is older.
const drawings = new WeakMap();
let drawingsSoFar = 0;

// Takes in markup that has just been drawn, and puts the drafts back into it.
export function restoreDrafts(part, screen, version) {
  drawingsSoFar += 1;
  const drawing = { version, number: drawingsSoFar };
  for (const form of within(part, "form")) {
    drawings.set(form, drawing);
  }
  const controls = within(part, CONTROLS);
  // All are read before any is set, because ticking one radio button clears another.
  for (const control of controls) {
    const drawn = valueOf(control);
    known.set(control, { ...identify(control, screen), drawn, base: drawn, seen: drawing });
  }
  for (const control of controls) {
    const state = known.get(control);
    const draft = drafts.find((kept) => isSame(kept, state));
    if (!draft) continue;
    setValue(control, draft.value);
    if (draft.base !== state.drawn) Object.assign(state, { base: draft.base, seen: draft.seen });
  }
}

// Call it before markup is replaced.
export function saveDrafts(part) {
  const states = within(part, CONTROLS).map((control) => known.get(control)).filter(Boolean);
  drafts = drafts.filter((draft) => !states.some((state) => isSame(draft, state)));
  drafts.push(...within(part, CONTROLS).flatMap(draftOf));
}

// Those of a form's fields, and of the <details> that hold it.
export function draftsOf(form) {
  const around = within(document.body, "details").filter((details) => details.contains(form));
  return [...around, ...within(form, CONTROLS)].flatMap(draftOf);
}

// A field that has been changed again since `ended` was taken keeps its newer draft.
export function endDrafts(ended) {
  for (const { value, ...identity } of ended) {
    drafts = drafts.filter((draft) => !(isSame(draft, identity) && draft.value === value));
    for (const control of controlsLike(identity, document.body)) {
      known.get(control).drawn = value;
    }
  }
}

// The version that a form is sent with. It stays old while a draft hides a change that somebody else made.
export function seenBy(form) {
  const hiding = within(form, "[name]").flatMap(draftOf).map((draft) => draft.seen);
  const [oldest] = [drawings.get(form), ...hiding].sort((one, other) => one.number - other.number);
  return oldest.version;
}

// Returns a function that gives the focus to the same control in the new markup, and says whether there was one.
// Without it, the rest of a half-typed name would be taken for the keys of a queue.
export function holdFocus(root) {
  const state = known.get(document.activeElement);
  const { selectionStart, selectionEnd } = document.activeElement;
  return () => {
    const twins = state ? controlsLike(state, root) : [];
    if (twins.length !== 1) return false;
    twins[0].focus({ preventScroll: true });
    if (typeof selectionStart === "number") twins[0].setSelectionRange(selectionStart, selectionEnd);
    return true;
  };
}

function within(part, selector) {
  return [part, ...part.querySelectorAll(selector)].filter((element) => element.matches(selector));
}

function controlsLike(identity, part) {
  return within(part, CONTROLS).filter((control) => known.has(control) && isSame(known.get(control), identity));
}

// A list of one draft, or of none.
function draftOf(control) {
  const state = known.get(control);
  // A form that submits at every change has nothing unsent.
  if (!state || valueOf(control) === state.drawn || control.closest("[data-on-input], dialog")) return [];
  const { key, members, base, seen } = state;
  return [{ key, members, base, seen, value: valueOf(control) }];
}

// A form is known by its action and its hidden ids, and never by its place on the screen.
// Its checkboxes and its sightings are its members: a group of photos is still that group after it has gained or
// lost one.
function identify(control, screen) {
  const form = control.closest("form") ?? control.querySelector("form");
  const inputs = (type) => [...form?.querySelectorAll(`input[type=${type}]`) ?? []];
  const pairs = (type) => inputs(type).map((input) => `${input.name}=${input.value}`);
  const sightings = pairs("hidden").filter((pair) => pair.startsWith("sighting="));
  const ids = pairs("hidden").filter((pair) => !sightings.includes(pair));
  const key = JSON.stringify([screen, form?.dataset.call, ids, nameOf(control)]);
  return { key, members: isTickable(control) ? sightings : [...sightings, ...pairs("checkbox")] };
}

function isSame(one, other) {
  if (one.key !== other.key) return false;
  if (!one.members.length && !other.members.length) return true;
  return one.members.some((member) => other.members.includes(member));
}

function nameOf(control) {
  if (control.matches("details")) return wordsOf(control.querySelector("summary"));
  if (control.matches("button")) return `${control.name}=${control.value} ${control.textContent.trim()}`;
  if (isTickable(control)) return `${control.name}=${control.value}`;
  return control.name || control.closest("label")?.textContent.trim();
}

// Without its probability, which changes whenever another photo is named.
function wordsOf(summary) {
  const nodes = [...summary.childNodes].filter((node) => !node.classList?.contains("chance"));
  return nodes.map((node) => node.textContent).join("").trim();
}

function isTickable(control) {
  return control.matches("[type=checkbox], [type=radio]");
}

function propertyOf(control) {
  if (control.matches("details")) return "open";
  return isTickable(control) ? "checked" : "value";
}

function valueOf(control) {
  return control[propertyOf(control)];
}

function setValue(control, value) {
  // A menu may have lost the option that was chosen.
  if (control.options && ![...control.options].some((option) => option.value === value)) return;
  control[propertyOf(control)] = value;
}
