// Shows what the outbox holds: all of it under Me, and beside a visit or a cat what was decided about it.
import { TAKE_BACK } from "../actions/queue.js";
import { checked, find, findAll } from "../core/dom.js";
import { outboxTitles } from "../core/layout.js";
import { localiseTimes } from "../core/times.js";
import { hasOutbox, storedActions } from "./outbox.js";

/** @import { ActionQueue } from "../actions/queue.js" */
/** @import { Action } from "../actions/states.js" */

// What shows the actions that wait about it: an answer's visit, and a cat's one-tap buttons.
const MARKED = "section.visit, .taps";
const FACES = ".face";
const SUBJECT_IDS = "input[name=sighting], input[name=visit], input[name=join], :is(.taps, .face) [name=cat]";

/** @param {ActionQueue} queue */
export async function listOutbox(queue) {
  const section = document.querySelector("#outbox");
  if (!section && !document.querySelector(`${MARKED}, ${FACES}`)) return;
  const actions = (await storedActions()).filter(({ name, state }) => name !== TAKE_BACK || state === "refused");
  const rowsFor = (/** @type {Action[]} */ some) => some.map((action) => rowWithButtons(action, queue));
  if (section) listAll(section, rowsFor(actions));
  for (const subject of document.querySelectorAll(MARKED)) {
    const waiting = actions.filter((action) => !queue.isOnFirstTry(action) && isAbout(action, subject));
    mark(subject, rowsFor(waiting));
    revealNextSteps(subject, waiting);
  }
  const todays = actions.filter((action) => isSeenToday(action) && action.state !== "refused");
  for (const face of document.querySelectorAll(FACES)) {
    const taps = todays.filter((action) => isAbout(action, face));
    face.classList.toggle("is-tapped", taps.length > 0);
    face.classList.toggle(
      "is-unsent",
      taps.some((action) => !queue.isOnFirstTry(action)),
    );
  }
}

/** @param {Action} action */
function isSeenToday({ fields, madeAt }) {
  return fields.split("&").includes("kind=seen") && new Date(madeAt).toDateString() === new Date().toDateString();
}

/**
 * @param {Element} section
 * @param {Element[]} rows
 */
function listAll(section, rows) {
  find(section, ".cannot-keep", HTMLElement).hidden = hasOutbox;
  find(section, "ul", HTMLElement).replaceChildren(...rows);
  find(section, ".holding", HTMLElement).hidden = !rows.length;
}

/**
 * The kept screen was drawn before the decision, and would otherwise look as if the tap had been lost.
 * @param {Element} subject
 * @param {Element[]} rows
 */
function mark(subject, rows) {
  subject.querySelector(".waiting")?.remove();
  if (!rows.length) return;
  subject.prepend(listOf(rows));
}

/**
 * Such as the field that describes an injury, which the server shows only once it has the report.
 * @param {Element} subject
 * @param {Action[]} waiting
 */
function revealNextSteps(subject, waiting) {
  const sent = waiting.flatMap(({ fields }) => fields.split("&"));
  for (const form of findAll(subject, "[data-follows]", HTMLElement)) {
    form.hidden = !sent.includes(form.dataset.follows ?? "");
  }
}

/**
 * For a question that comes long after the tap, which must say what it is about.
 * @param {Action} action
 */
export function reminderOf(action) {
  return listOf([rowFor(action)]);
}

/** @param {Element[]} rows */
function listOf(rows) {
  const list = document.createElement("ul");
  list.className = "waiting";
  list.append(...rows);
  return list;
}

/**
 * @param {Action} action
 * @param {Element} subject
 */
function isAbout(action, subject) {
  const fields = new URLSearchParams(action.fields);
  const ids = [...subject.querySelectorAll(SUBJECT_IDS)];
  return ids.some((id) => fields.getAll(id.getAttribute("name") ?? "").includes(id.getAttribute("value") ?? ""));
}

/**
 * @param {Action} action
 * @param {ActionQueue} queue
 */
function rowWithButtons(action, queue) {
  const row = rowFor(action);
  const [again, drop] = row.querySelectorAll("button");
  find(row, ".row", HTMLElement).hidden = false;
  find(row, ".unsent", HTMLElement).hidden = action.state === "refused";
  again.hidden = action.state !== "refused";
  again.onclick = () => queue.sendAgain(action);
  drop.onclick = () => window.confirm(drop.dataset.confirm) && queue.discard(action);
  return row;
}

/**
 * The action's photo, what was decided, and when.
 * @param {Action} action
 */
function rowFor(action) {
  const template = find(document, "#outbox-row", HTMLTemplateElement);
  const row = checked(template.content.firstElementChild?.cloneNode(true), Element);
  const fields = new URLSearchParams(action.fields);
  const image = find(row, "img", HTMLImageElement);
  image.onload = image.onerror = () => URL.revokeObjectURL(image.src);
  if (action.files.length) image.src = URL.createObjectURL(action.files[0].blob);
  else if (fields.has("sighting")) image.src = `/picture/${fields.get("sighting")}/thumbnail`;
  else image.remove();
  const typed = fields.get("name") || fields.get("text");
  const detail = action.files.length || typed || action.options.about || action.label;
  find(row, "b", HTMLElement).textContent = [outboxTitles()[action.name], detail].filter(Boolean).join(": ");
  find(row, "time", HTMLTimeElement).dateTime = new Date(action.madeAt).toISOString();
  find(row, ".refusal", HTMLElement).textContent = action.refusal ?? "";
  localiseTimes(row);
  return row;
}
