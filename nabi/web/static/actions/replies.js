// Does what the reply to an action says: draws a screen, shows a notice, or asks a question.
import { isAt } from "../core/addresses.js";
import { targetOf } from "../core/dom.js";
import { settle } from "../core/double_taps.js";
import { word } from "../core/layout.js";
import { attempt } from "../core/retrying.js";
import { localiseTimes } from "../core/times.js";
import { removeLasting, showError, showLasting, showNotice, toastButton } from "../core/toast.js";
import { endDrafts } from "../screens/drafts.js";
import { goBack, goTo, redrawIfShown, showInside, showOutcome, showScreen } from "../screens/navigation.js";

/** @import { Reply } from "../core/server.js" */
/** @import { Answer } from "./queue.js" */
/** @import { Action } from "./states.js" */

const ME = "#/mine";

/**
 * @param {Action} action
 * @param {Reply} reply
 */
export async function follow(action, reply) {
  const { options } = action;
  const failed = reply.error && !reply.go;
  if (failed) {
    // A menu that submits by itself must not go on showing a choice that was refused.
    if ("onInput" in options) await redrawIfShown(action.address);
    return;
  }
  endDrafts(action.drafts);
  if (options.into && options.region && isAt(action.address)) await showScreen({ region: options.region });
  if (isAt(action.address)) {
    await showResult(action, reply);
  } else if (hasResultToOpen(action, reply)) {
    // Me lists the answers to photos, so it is drawn again.
    if (isAt(ME)) await showScreen();
    if (action.name !== "upload") offerResult(action, reply, "");
    else if (!isAt(ME)) offerAnswers(action, reply);
  } else {
    // The screen that the person moved to may have been drawn before the action was done.
    await showScreen();
  }
}

/**
 * @param {Action} action
 * @param {Reply} reply
 */
async function showResult({ options }, reply) {
  if (options.into && reply.html && !reply.go) {
    showInside(options.into, reply);
  } else if (reply.back) {
    await goBack(reply.go ?? "#/");
  } else if (reply.go && !isAt(reply.go)) {
    await goTo(reply.go, reply);
  } else {
    await showOutcome(options.region);
  }
}

/**
 * Such as a photo's answer or a new link: a notice alone would not tell it.
 * @param {Action} action
 * @param {Reply} reply
 */
function hasResultToOpen({ options }, reply) {
  if (reply.go) return !reply.notice && !reply.back;
  return Boolean(options.into && reply.html);
}

/**
 * A reply does not pull a person away from the screen that they have moved to.
 * @param {Action} action
 * @param {Reply} reply
 * @param {string} className
 */
function offerResult({ options, address }, reply, className) {
  const open = async () => {
    await goTo(reply.go ?? address);
    if (!reply.go && options.into) showInside(options.into, reply);
  };
  showLasting(word("ready"), className, [toastButton(word("open"), () => attempt(open))]);
}

/**
 * After an outage many answers come at once, and one message stands for them all.
 * @param {Action} action
 * @param {Reply} reply
 */
function offerAnswers(action, reply) {
  if (!removeLasting("answers")) offerResult(action, reply, "answers");
  else showLasting(word("answers"), "answers", [toastButton(word("open"), () => attempt(() => goTo(ME)))]);
}

/**
 * @param {Reply} reply
 * @param {(reply: Reply) => void} undo
 */
export function announce(reply, undo) {
  const buttons = reply.undo ? [toastButton(word("undo"), () => undo(reply))] : [];
  if (reply.warnings?.length) {
    showLasting([reply.notice, ...reply.warnings].filter(Boolean).join("\n"), "warn", buttons);
  } else if (reply.notice) {
    showNotice(reply.notice, buttons);
  }
  if (reply.error) showError(reply.error);
}

// == The dialog in which the server asks about an action ==

/** @type {HTMLDialogElement} */
let dialog;
/** @type {Promise<Answer | null>} */
let latestAnswer = Promise.resolve(null);

/** @param {HTMLElement} root */
export function addQuestionDialog(root) {
  dialog = document.createElement("dialog");
  dialog.id = "question";
  dialog.className = "sheet";
  dialog.tabIndex = -1;
  root.append(dialog);
  window.addEventListener("hashchange", () => dialog.close());
}

/**
 * Returns the button that was pressed, or null if the dialog was closed in another way. Questions take turns.
 * @param {string} markup
 * @param {Element} [reminder]
 */
export function ask(markup, reminder) {
  latestAnswer = latestAnswer.then(() => showQuestion(markup, reminder));
  return latestAnswer;
}

/**
 * @param {string} markup
 * @param {Element} [reminder]
 * @returns {Promise<Answer | null>}
 */
function showQuestion(markup, reminder) {
  dialog.innerHTML = markup;
  if (reminder) dialog.prepend(reminder);
  dialog.setAttribute("aria-label", dialog.querySelector("h2")?.textContent ?? "");
  localiseTimes(dialog);
  dialog.showModal();
  // The focus is kept off the buttons, or someone who is still typing would answer with the space bar.
  dialog.focus();
  settle(dialog);
  return new Promise((resolve) => {
    /** @type {Answer | null} */
    let answer = null;
    dialog.onclick = (event) => {
      const button = targetOf(event).closest("button");
      if (!button) return;
      answer = { name: button.name, value: button.value, call: button.dataset.call };
      event.preventDefault();
      dialog.close();
    };
    dialog.onclose = () => {
      dialog.replaceChildren();
      resolve(answer);
    };
  });
}
