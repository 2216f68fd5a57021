// Turns what a person does with a form into an action, or a move to another screen.
import { around, askBeforeLeaving, checked, targetOf } from "../core/dom.js";
import { word } from "../core/layout.js";
import { attempt } from "../core/retrying.js";
import { hideBusy, showBusy, showError } from "../core/toast.js";
import { filesOf, tooLargeToken } from "../core/uploads.js";
import { sendForImport } from "../importing/bulk_upload.js";
import { isTooLargeAPhoto, MOST_BYTES, shrunk } from "../media/shrinking.js";
import { draftsOf, endDrafts, seenBy } from "../screens/drafts.js";
import { replaceAddress } from "../screens/history.js";
import { presentAddress, showScreen } from "../screens/navigation.js";
import { perform } from "./actions.js";
import { ask } from "./replies.js";

/** @import { ChosenFile } from "../core/uploads.js" */
/** @import { Wish } from "./states.js" */
/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Field */

// The actions that take a volunteer's photos. Imports and restores have others, and send their files whole.
const SEND_PHOTOS = ["upload", "check_photos"];

// The file input whose camera or chooser was opened last. Holding it keeps it alive after a redraw has removed it.
/** @type {HTMLInputElement} */
let choosing;
// Photos shrink one at a time, which bounds the memory and keeps their actions in order.
/** @type {Promise<ChosenFile[]>} */
let shrinking = Promise.resolve([]);

/** @param {HTMLElement} root */
export function listenToForms(root) {
  root.addEventListener("submit", onSubmit);
  root.addEventListener("change", onChange);
  root.addEventListener("input", ({ target }) => {
    if (isField(target) && target.form?.hasAttribute("data-on-input")) submit(target.form);
  });
  root.addEventListener("click", (event) => {
    const target = targetOf(event);
    if (target instanceof HTMLInputElement && target.type === "file") awaitFiles(target);
    else if (isCancelLink(target)) endDrafts(draftsOf(around(target, "form", HTMLFormElement)));
  });
}

/**
 * A reply may redraw the screen while the camera is open, and the input's event then no longer reaches the root.
 * @param {HTMLInputElement} input
 */
function awaitFiles(input) {
  choosing = input;
  choosing.addEventListener("change", onChange);
}

/** @param {Element} element */
function isCancelLink(element) {
  return element.matches("form a") && element.textContent.trim() === word("cancel");
}

/** @param {SubmitEvent} event */
function onSubmit(event) {
  const form = checked(event.target, HTMLFormElement);
  const button = event.submitter && checked(event.submitter, HTMLButtonElement);
  const question = button?.dataset.confirm;
  if (question && !window.confirm(question)) {
    event.preventDefault();
    return;
  }
  // The browser itself sends a form that has a method, such as the one that signs out.
  if (form.hasAttribute("method")) return;
  event.preventDefault();
  submit(form, button);
}

/** @param {Event} event */
function onChange({ target }) {
  // early_photos.js sends the opening's photo, once Home has said which colony it is of.
  if (target instanceof HTMLInputElement && !target.closest(".opening")) submitFiles(target);
}

/**
 * @param {HTMLInputElement} input
 * @param {File[]} [chosen]
 */
export function submitFiles(input, chosen = [...(input.files ?? [])]) {
  if (!input.form || !chosen.length) return;
  const fields = fieldsOf(input.form);
  if (input.hasAttribute("capture")) fields.set("just_taken", "1");
  submit(input.form, null, fields, filesOf(input, chosen));
  // Without this, choosing the same file again would not count as a change.
  input.value = "";
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLButtonElement | null} [button]
 * @param {URLSearchParams} [fields]
 * @param {ChosenFile[]} [files]
 */
function submit(form, button, fields = fieldsOf(form, button), files = []) {
  const options = { ...form.dataset, ...button?.dataset };
  const name = options.call ?? "";
  if (options.go) {
    openScreen(`#/${options.go}?${fields}`, options.region);
  } else if ("bulk" in options) {
    if (files.length) sendForImport(name, fields.toString(), files);
  } else if (options.most && files.length > Number(options.most)) {
    showError(options.tooMany ?? "");
  } else {
    const drafts = draftsOf(form);
    const label = button?.textContent.trim();
    const action = { name, fields: fields.toString(), seen: seenBy(form), files, options, drafts, label };
    if (SEND_PHOTOS.includes(name)) performWithSmallPhotos(action, form);
    else perform(action);
  }
}

/**
 * @param {Pick<Wish, "name" | "fields" | "files">} wish
 * @param {HTMLFormElement} form which may have a question for several photos
 */
async function performWithSmallPhotos(wish, form) {
  // Shrinking takes a moment, in which the person may go to another screen.
  const address = presentAddress();
  const shrunkFiles = shrinking.then(() => shrinkAll(wish.files));
  shrinking = shrunkFiles;
  const fields = new URLSearchParams(wish.fields);
  const question = form.querySelector("template.if-several");
  if (question && wish.files.length > 1) {
    const answer = await ask(question.innerHTML);
    if (!answer?.name) return;
    fields.set(answer.name, answer.value);
  }
  perform({ ...wish, address, fields: fields.toString(), files: await shrunkFiles });
}

/** @param {ChosenFile[]} files */
async function shrinkAll(files) {
  // Until they are part of an action, nothing else knows of these photos.
  const stopAsking = askBeforeLeaving();
  showBusy(word("working"));
  const small = [];
  for (const file of files) {
    const token = isTooLargeAPhoto(file.blob) ? tooLargeToken(MOST_BYTES) : undefined;
    small.push({ ...file, blob: await shrunk(file.blob), token });
  }
  hideBusy();
  stopAsking();
  return small;
}

/**
 * @param {string} address
 * @param {string} [region]
 */
function openScreen(address, region) {
  if (region) {
    replaceAddress(address);
    attempt(() => showScreen({ region }));
  } else {
    location.hash = address;
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLButtonElement | null} [button]
 */
function fieldsOf(form, button) {
  const fields = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
  for (const field of [...form.querySelectorAll(":not([type=hidden])")].filter(isField)) {
    if (field.closest("[data-if-changed]") && field.value === savedValue(field)) fields.delete(field.name);
  }
  if (button?.name) fields.append(button.name, button.value);
  return fields;
}

/**
 * The value that the field had when the server drew it.
 * @param {Field} field
 */
function savedValue(field) {
  if (!(field instanceof HTMLSelectElement)) return field.defaultValue;
  const saved = [...field.options].find((option) => option.defaultSelected);
  return saved ? saved.value : "";
}

/** @param {EventTarget | null} target */
function isField(target) {
  return (
    target instanceof HTMLInputElement || target instanceof HTMLSelectElement || target instanceof HTMLTextAreaElement
  );
}
