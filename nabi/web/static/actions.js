// The actions that wait for the server. They go one at a time, in order, and none is dropped for a lost signal.
import { shownAddress } from "./navigation.js";
import { ask } from "./question.js";
import { announce, follow, redrawIfShown } from "./replies.js";
import { attempt, retryNow } from "./retrying.js";
import { call, Offline } from "./server.js";
import { hideBusy, makeRoom, showBusy, word } from "./toast.js";
import { appendFiles, uploadRemaining } from "./uploads.js";

const ACTION_SECONDS = 60;
const SECONDS_PER_FILE = 20;
// A quick action ends before this, so its spinner never flashes.
const SPINNER_DELAY_MS = 400;

// An action stays here until its reply has been drawn, since until then its button can be tapped again.
const waiting = [];
let running = false;

export function warnBeforeLeaving() {
  window.addEventListener("beforeunload", (event) => {
    if (waiting.some((action) => !action.reply)) event.preventDefault();
  });
}

// An action is plain data, which IndexedDB could store:
//   name, fields: the handler, and a query string
//   seen: the version of the gallery that the person was looking at
//   files: as in uploads.js
//   options: the data- attributes of the form and its button
//   drafts: what was typed into the form, which ends when the action succeeds
export function perform({ name, fields, seen, files = [], options = {}, drafts = [] }) {
  const action = { id: newId(), address: shownAddress(), name, fields, seen, files, options, drafts };
  if (!waiting.some((earlier) => repeats(action, earlier))) waiting.push(action);
  // Someone who comes back from the camera has not yet seen an error that came meanwhile.
  makeRoom({ keepErrors: files.length > 0 });
  retryNow();
  attempt(runWaiting);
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
  } finally {
    running = false;
  }
}

async function runFirst() {
  const action = waiting[0];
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
async function send({ id, name, fields, seen, files, options }) {
  const spinner = setTimeout(() => showBusy(word("working")), SPINNER_DELAY_MS);
  try {
    await uploadRemaining(files);
    const query = new URLSearchParams(fields);
    appendFiles(query, files);
    query.set("_id", id);
    if (seen) query.set("_seen", seen);
    return await call(name, query, options.seconds ?? ACTION_SECONDS + SECONDS_PER_FILE * files.length);
  } catch (error) {
    if (error instanceof Offline) throw error;
    return { error: error.message };
  } finally {
    clearTimeout(spinner);
    hideBusy();
  }
}

// The answer takes the place of the action that was asked about, ahead of those that wait behind it.
async function putQuestion(action) {
  const button = await ask(action.reply.question);
  if (!button?.name) {
    waiting.shift();
    attempt(() => redrawIfShown(action));
    return;
  }
  const answered = { ...action, id: newId(), name: button.dataset.call ?? action.name, reply: undefined };
  if (button.name === "_seen") answered.seen = button.value;
  else answered.fields += `&${new URLSearchParams([[button.name, button.value]])}`;
  waiting[0] = answered;
}
