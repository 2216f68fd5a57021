// Does what the reply to an action says.
import { endDrafts } from "./drafts.js";
import { goBack, goTo, isAt, revealNamedVisit, showInside, showScreen } from "./navigation.js";
import { attempt } from "./retrying.js";
import { removeLasting, showError, showLasting, showNotice, toastButton, word } from "./toast.js";

const ME = "#/mine";

export async function follow(action) {
  const { reply, options } = action;
  const failed = reply.error && !reply.go;
  if (failed) {
    // A menu that submits by itself must not go on showing a choice that was refused.
    if ("onInput" in options) await redrawIfShown(action);
    return;
  }
  endDrafts(action.drafts);
  if (options.into && options.region && isAt(action.address)) await showScreen({ region: options.region });
  if (isAt(action.address)) {
    await showResult(action);
  } else if (hasResultToOpen(action)) {
    // Me lists the answers to photos, so it is drawn again.
    if (isAt(ME)) await showScreen();
    if (action.name !== "upload") offerResult(action, "");
    else if (!isAt(ME)) offerAnswers(action);
  } else {
    // The screen that the person moved to may have been drawn before the action was done.
    await showScreen();
  }
}

export async function redrawIfShown(action) {
  if (isAt(action.address)) await showScreen();
}

async function showResult({ reply, options }) {
  if (options.into && reply.html && !reply.go) {
    showInside(options.into, reply);
  } else if (reply.back) {
    await goBack(reply.go);
  } else if (reply.go && !isAt(reply.go)) {
    await goTo(reply.go, reply);
  } else {
    await showScreen();
    revealNamedVisit();
  }
}

// Such as a photo's answer or a new link: a notice alone would not tell it.
function hasResultToOpen({ reply, options }) {
  if (reply.go) return !reply.notice && !reply.back;
  return Boolean(options.into && reply.html);
}

// A reply does not pull a person away from the screen that they have moved to.
function offerResult({ reply, options, address }, className) {
  const open = async () => {
    await goTo(reply.go ?? address);
    if (!reply.go) showInside(options.into, reply);
  };
  showLasting(word("ready"), className, [toastButton(word("open"), () => attempt(open))]);
}

// After an outage many answers come at once, and one message stands for them all.
function offerAnswers(action) {
  if (!removeLasting("answers")) offerResult(action, "answers");
  else showLasting(word("answers"), "answers", [toastButton(word("open"), () => attempt(() => goTo(ME)))]);
}

export function announce({ reply }, undo) {
  const buttons = reply.undo ? [toastButton(word("undo"), () => undo(reply))] : [];
  if (reply.warnings?.length) {
    showLasting([reply.notice, ...reply.warnings].filter(Boolean).join("\n"), "warn", buttons);
  } else if (reply.notice) {
    showNotice(reply.notice, buttons);
  }
  if (reply.error) showError(reply.error);
}
