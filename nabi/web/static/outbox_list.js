// Shows what the outbox holds: all of it under Me, and beside a visit or a cat what was decided about it.
import { discard, isOnFirstTry, sendAgain } from "./actions.js";
import { hasOutbox, storedActions } from "./outbox.js";
import { localiseTimes } from "./times.js";
import { word } from "./toast.js";

// What shows the actions that wait about it: an answer's visit, and a cat's one-tap buttons.
const MARKED = ".visit, .taps";

export async function listOutbox() {
  const section = document.querySelector("#outbox");
  if (!section && !document.querySelector(MARKED)) return;
  const actions = await storedActions();
  if (section) listAll(section, actions);
  for (const subject of document.querySelectorAll(MARKED)) {
    mark(subject, actions.filter((action) => !isOnFirstTry(action) && isAbout(action, subject)));
  }
}

function listAll(section, actions) {
  section.querySelector(".cannot-keep").hidden = hasOutbox;
  section.querySelector("ul").replaceChildren(...actions.map(rowWithButtons));
  section.querySelector(".holding").hidden = !actions.length;
}

// The kept screen was drawn before the decision, and would otherwise look as if the tap had been lost.
function mark(subject, actions) {
  subject.querySelector(".waiting")?.remove();
  if (!actions.length) return;
  subject.prepend(listOf(actions.map(rowWithButtons)));
}

// For a question that comes long after the tap, which must say what it is about.
export function reminderOf(action) {
  return listOf([rowFor(action)]);
}

function listOf(rows) {
  const list = document.createElement("ul");
  list.className = "waiting";
  list.append(...rows);
  return list;
}

function isAbout(action, subject) {
  const fields = new URLSearchParams(action.fields);
  const ids = subject.querySelectorAll("input[name=sighting], input[name=visit], input[name=join], .taps [name=cat]");
  return [...ids].some(({ name, value }) => fields.getAll(name).includes(value));
}

function rowWithButtons(action) {
  const row = rowFor(action);
  const [again, drop] = row.querySelectorAll("button");
  row.querySelector(".row").hidden = false;
  row.querySelector(".unsent").hidden = Boolean(action.refusal);
  again.hidden = !action.refusal;
  again.onclick = () => sendAgain(action);
  drop.onclick = () => window.confirm(drop.dataset.confirm) && discard(action);
  return row;
}

// The action's photo, what was decided, and when.
function rowFor(action) {
  const row = document.querySelector("#outbox-row").content.firstElementChild.cloneNode(true);
  const fields = new URLSearchParams(action.fields);
  const image = row.querySelector("img");
  image.onload = image.onerror = () => URL.revokeObjectURL(image.src);
  if (action.files.length) image.src = URL.createObjectURL(action.files[0].blob);
  else if (fields.has("sighting")) image.src = `/picture/${fields.get("sighting")}/thumbnail`;
  else image.remove();
  const typed = fields.get("name") || fields.get("text");
  const detail = action.files.length || typed || action.options.about || action.label;
  row.querySelector("b").textContent = [word("outbox")[action.name], detail].filter(Boolean).join(": ");
  row.querySelector("time").dateTime = new Date(action.madeAt).toISOString();
  row.querySelector(".refusal").textContent = action.refusal ?? "";
  localiseTimes(row);
  return row;
}
