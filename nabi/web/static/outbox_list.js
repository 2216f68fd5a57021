// Shows what the outbox holds: all of it under Me, and on an answer what was decided about that visit.
import { discard, isOnFirstTry, sendAgain } from "./actions.js";
import { hasOutbox, storedActions } from "./outbox.js";
import { localiseTimes } from "./times.js";
import { word } from "./toast.js";

export async function listOutbox() {
  const section = document.querySelector("#outbox");
  if (!section && !document.querySelector(".visit")) return;
  const actions = await storedActions();
  if (section) listAll(section, actions);
  for (const visit of document.querySelectorAll(".visit")) {
    markVisit(visit, actions.filter((action) => !isOnFirstTry(action) && isAbout(action, visit)));
  }
}

function listAll(section, actions) {
  section.querySelector(".cannot-keep").hidden = hasOutbox;
  section.querySelector("ul").replaceChildren(...actions.map(rowWithButtons));
  section.querySelector(".holding").hidden = !actions.length;
}

// The kept answer was drawn before the decision, and would otherwise look as if the tap had been lost.
function markVisit(visit, actions) {
  visit.querySelector(".waiting")?.remove();
  if (!actions.length) return;
  visit.prepend(listOf(actions.map(rowWithButtons)));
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

function isAbout(action, visit) {
  const fields = new URLSearchParams(action.fields);
  const ids = visit.querySelectorAll("input[name=sighting], input[name=visit], input[name=join]");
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
  const detail = action.files.length || fields.get("name") || fields.get("text") || action.label;
  row.querySelector("b").textContent = [word("outbox")[action.name], detail].filter(Boolean).join(": ");
  row.querySelector("time").dateTime = new Date(action.madeAt).toISOString();
  row.querySelector(".refusal").textContent = action.refusal ?? "";
  localiseTimes(row);
  return row;
}
