// This page's queue of actions, joined to the server, the outbox and the screen.
import { pageOwner, word } from "../core/layout.js";
import { attempt, retryNow } from "../core/retrying.js";
import { call } from "../core/server.js";
import { describeWaiting, hideBusy, makeRoom, showBusy, whileLoading } from "../core/toast.js";
import { appendFiles, uploadRemaining } from "../core/uploads.js";
import * as outbox from "../offline/outbox.js";
import { listOutbox, reminderOf } from "../offline/outbox_list.js";
import { presentAddress, redrawIfShown, showScreen } from "../screens/navigation.js";
import { ActionQueue } from "./queue.js";
import { announce, ask, follow } from "./replies.js";

/** @import { Reply } from "../core/server.js" */
/** @import { Action, Wish } from "./states.js" */

const ACTION_SECONDS = 60;
const SECONDS_PER_FILE = 20;
// A quick action ends before this, so its spinner never flashes.
const SPINNER_DELAY_MS = 400;
// The server deletes an upload that no action has used within two days.
const UPLOAD_LASTS_MS = 24 * 60 * 60 * 1000;

/** @type {ActionQueue} */
export const actions = new ActionQueue(outbox, {
  send,
  attempt,
  follow,
  announce: (reply) => announce(reply, undo),
  ask: (question, about) => ask(question, about && reminderOf(about)),
  unanswered: () => word("unanswered"),
  redraw: (address) => attempt(address === undefined ? showScreen : () => redrawIfShown(address)),
  showWaiting,
});

/** @param {Pick<Wish, "name" | "fields"> & Partial<Wish>} wish */
export function perform(wish) {
  // Someone who comes back from the camera has not yet seen an error that came meanwhile.
  makeRoom({ keepErrors: Boolean(wish.files?.length) });
  actions.add({ owner: pageOwner(), address: presentAddress(), files: [], options: {}, drafts: [], ...wish });
  retryNow();
}

/** @param {Reply} reply */
function undo(reply) {
  perform({ name: "undo", fields: `change=${reply.undo}`, seen: reply.version });
}

/** @param {Action} action */
async function send({ id, name, fields, seen, files, options, madeAt }) {
  if (Date.now() - madeAt > UPLOAD_LASTS_MS) {
    for (const file of files) file.token = undefined;
  }
  const spinner = setTimeout(() => showBusy(word("working")), SPINNER_DELAY_MS);
  try {
    await uploadRemaining(files);
    const query = new URLSearchParams(fields);
    appendFiles(query, files);
    query.set("_id", id);
    query.set("_at", String(madeAt));
    if (seen) query.set("_seen", seen);
    const seconds = Number(options.seconds ?? ACTION_SECONDS + SECONDS_PER_FILE * files.length);
    return await whileLoading(call(name, query, seconds));
  } finally {
    clearTimeout(spinner);
    hideBusy();
  }
}

/** @param {Action[]} unsent */
function showWaiting(unsent) {
  if (!unsent.length) describeWaiting(null);
  else if (unsent.every((action) => action.stored)) describeWaiting(`${word("stored")} ${unsent.length}`);
  else describeWaiting(word("unstored"));
  listOutbox(actions);
}
