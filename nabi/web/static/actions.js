// The actions that wait for the server. They go one at a time, in order, and none is dropped for a lost signal.
import { shownAddress, showScreen } from "./navigation.js";
import { alone, hasOutbox, store, storedActions, storedRecord, unstore } from "./outbox.js";
import { listOutbox, reminderOf } from "./outbox_list.js";
import { ask } from "./question.js";
import { announce, follow, redrawIfShown } from "./replies.js";
import { attempt, retryNow } from "./retrying.js";
import { call, isSignedOut, Offline, pageOwner } from "./server.js";
import { describeWaiting, hideBusy, makeRoom, showBusy, word } from "./toast.js";
import { appendFiles, uploadRemaining } from "./uploads.js";

const ACTION_SECONDS = 60;
const SECONDS_PER_FILE = 20;
// A quick action ends before this, so its spinner never flashes.
const SPINNER_DELAY_MS = 400;
// The server deletes an upload that no action has used within two days.
const UPLOAD_LASTS_MS = 24 * 60 * 60 * 1000;

// An action stays here until its reply has been drawn, since until then its button can be tapped again.
const waiting = [];
let running = false;

export function warnBeforeLeaving() {
  window.addEventListener("beforeunload", (event) => {
    if (waiting.some((action) => !action.reply && !action.stored)) event.preventDefault();
  });
}

// An action is plain data, which outbox.js can store:
//   id, key: the id of its receipt, which an answer to a question changes, and its lasting key in the outbox
//   label: the text of its button
//   address: the screen that it was made on
//   name, fields: the handler, and a query string
//   seen: the version of the gallery that the person was looking at
//   files: as in uploads.js
//   options: the data- attributes of the form and its button
//   drafts: what was typed into the form, which ends when the action succeeds
export function perform({ name, fields, seen, files = [], options = {}, drafts = [], label, address }) {
  const id = newId();
  const origin = { owner: pageOwner(), address: address ?? shownAddress(), madeAt: Date.now() };
  const action = { id, key: id, ...origin, name, fields, seen, files, options, drafts, label };
  if (!waiting.some((earlier) => repeats(action, earlier))) {
    waiting.push(action);
    // Only what is done in the street may be sent days later. layout.html lists those actions.
    if (hasOutbox && name in word("outbox")) action.storing = putInOutbox(action);
    showWaiting();
  }
  // Someone who comes back from the camera has not yet seen an error that came meanwhile.
  makeRoom({ keepErrors: files.length > 0 });
  retryNow();
  attempt(runWaiting);
}

async function putInOutbox(action) {
  action.stored = await store(action);
  showWaiting();
}

// Takes up what an earlier visit, or another tab, has left in the outbox.
export async function resumeOutbox() {
  const isNew = (action) => !action.refusal && !waiting.some(({ key }) => key === action.key);
  waiting.push(...(await storedActions()).filter(isNew));
  showWaiting();
  if (waiting.length) attempt(runWaiting);
}

export function isOnFirstTry({ key }) {
  return waiting.some((action) => action.key === key && !action.waited);
}

export async function sendAgain(refused) {
  await store({ ...refused, id: newId(), refusal: undefined });
  await resumeOutbox();
}

export async function discard({ key }) {
  await unstore(key);
  // One that is being sent stays in line, and is passed over at its next try.
  const index = waiting.findIndex((action) => action.key === key);
  if (index > 0 || (index === 0 && !running)) waiting.splice(index, 1);
  showWaiting();
}

function showWaiting() {
  const unsent = waiting.filter((action) => !action.reply);
  if (!unsent.length) describeWaiting(null);
  else if (unsent.every((action) => action.stored)) describeWaiting(`${word("stored")} ${unsent.length}`);
  else describeWaiting(word("unstored"));
  listOutbox();
}

function newId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

function repeats(action, earlier) {
  // A menu that goes from A to B and back to A means each step.
  if ("onInput" in action.options) return false;
  return contentOf(action) === contentOf(earlier);
}

function contentOf({ name, fields, files }) {
  return JSON.stringify([name, fields, files.map(({ blob }) => [blob.name, blob.size, blob.lastModified])]);
}

async function runWaiting() {
  if (running) return;
  running = true;
  try {
    while (waiting.length) await runFirst();
  } catch (error) {
    waiting.forEach((action) => action.waited = true);
    throw error;
  } finally {
    running = false;
    showWaiting();
  }
}

async function runFirst() {
  const action = waiting[0];
  await action.storing;
  if (action.stored && !action.reply) await alone(action.key, () => runStored(action));
  else await run(action);
}

async function runStored(action) {
  const record = await storedRecord(action.key);
  if (!record || record.refusal) {
    // Another tab has dealt with it, so this tab's screen may be out of date.
    waiting.shift();
    attempt(showScreen);
    return;
  }
  // Another tab may have answered a question about it.
  const { id, name, fields, seen } = record;
  Object.assign(action, { id, name, fields, seen });
  action.reply = await send(action);
  const { question, error } = action.reply;
  // What has waited is kept if any of it is refused: its photo may exist nowhere else, and nobody may be looking.
  if (error && action.waited) await store({ ...action, refusal: error });
  else if (!question) await unstore(action.key);
  await run(action);
}

async function run(action) {
  // The reply is kept, so that a signal lost during the redraw repeats only the redraw.
  action.reply ??= await send(action);
  if (action.reply.question) {
    await putQuestion(action);
    return;
  }
  try {
    await follow(action);
  } catch (error) {
    if (!(error instanceof Offline)) finish(action);
    throw error;
  }
  finish(action);
}

function finish(action) {
  waiting.shift();
  announce(action, undo);
}

function undo(reply) {
  perform({ name: "undo", fields: `change=${reply.undo}`, seen: reply.version });
}

// Returns the reply. A refusal is one too, so only a lost signal is thrown.
async function send({ id, name, fields, seen, files, options, madeAt }) {
  if (Date.now() - madeAt > UPLOAD_LASTS_MS) files.forEach((file) => delete file.token);
  const spinner = setTimeout(() => showBusy(word("working")), SPINNER_DELAY_MS);
  try {
    await uploadRemaining(files);
    const query = new URLSearchParams(fields);
    appendFiles(query, files);
    query.set("_id", id);
    query.set("_at", madeAt);
    if (seen) query.set("_seen", seen);
    return await call(name, query, options.seconds ?? ACTION_SECONDS + SECONDS_PER_FILE * files.length);
  } catch (error) {
    if (error instanceof Offline) throw error;
    // It stays in the outbox until its owner has signed in again.
    if (isSignedOut(error)) throw new Offline();
    return { error: error.message };
  } finally {
    clearTimeout(spinner);
    hideBusy();
  }
}

// The answer takes the place of the action that was asked about, ahead of those that wait behind it.
async function putQuestion(action) {
  const hasWaitedStored = action.stored && action.waited;
  const button = await ask(action.reply.question, hasWaitedStored ? reminderOf(action) : "");
  if (!button?.name) {
    // A question that came unbidden may be swiped away unread, and that is no answer.
    if (hasWaitedStored && !button) await store({ ...action, refusal: word("unanswered") });
    else if (action.stored) await unstore(action.key);
    waiting.shift();
    attempt(() => redrawIfShown(action));
    return;
  }
  const answered = { ...action, id: newId(), name: button.dataset.call ?? action.name, reply: undefined };
  if (button.name === "_seen") answered.seen = button.value;
  else answered.fields += `&${new URLSearchParams([[button.name, button.value]])}`;
  if (action.stored) await putInOutbox(answered);
  waiting[0] = answered;
}
