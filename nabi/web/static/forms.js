// Turns what a person does with a form into an action, or a move to another screen.
import { perform } from "./actions.js";
import { sendForImport } from "./bulk_upload.js";
import { draftsOf, endDrafts, seenBy } from "./drafts.js";
import { shownAddress, showScreen } from "./navigation.js";
import { replaceAddress } from "./places.js";
import { attempt } from "./retrying.js";
import { decidedWith, tickedIn } from "./selection.js";
import { showError, word } from "./toast.js";
import { filesOf, shrinkAll } from "./uploads.js";

// The action that takes a volunteer's photos. Imports and restores have others, and send their files whole.
const SENDS_PHOTOS = "upload";

// The file input whose camera or chooser was opened last. Holding it keeps it alive after a redraw has removed it.
let choosing;

export function listenToForms(root) {
  root.addEventListener("submit", onSubmit);
  root.addEventListener("change", submitFiles);
  root.addEventListener("input", ({ target }) => {
    if (target.form?.hasAttribute("data-on-input")) submit(target.form);
  });
  root.addEventListener("click", ({ target }) => {
    if (target.type === "file") awaitFiles(target);
    else if (isCancelLink(target)) endDrafts(draftsOf(target.closest("form")));
  });
}

// A reply may redraw the screen while the camera is open, and the input's event then no longer reaches the root.
function awaitFiles(input) {
  choosing = input;
  choosing.addEventListener("change", submitFiles);
}

function isCancelLink(element) {
  return element.matches("form a") && element.textContent.trim() === word("cancel");
}

function onSubmit(event) {
  const form = event.target;
  const button = event.submitter;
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

export function submitFiles({ target: input }) {
  if (!input.files?.length) return;
  const fields = fieldsOf(input.form);
  if (input.hasAttribute("capture")) fields.set("just_taken", "1");
  submit(input.form, null, fields, filesOf(input));
  // Without this, choosing the same file again would not count as a change.
  input.value = "";
}

function submit(form, button, fields = fieldsOf(form, button), files = []) {
  const options = { ...form.dataset, ...button?.dataset };
  if (options.go) {
    openScreen(`#/${options.go}?${fields}`, options.region);
  } else if ("bulk" in options) {
    if (files.length) sendForImport(options.call, fields.toString(), files);
  } else if (options.most && files.length > Number(options.most)) {
    showError(options.tooMany);
  } else {
    const drafts = decidedWith(form).flatMap(draftsOf);
    const label = button?.textContent.trim();
    const action = { name: options.call, fields: fields.toString(), seen: seenBy(form), files, options, drafts, label };
    if (action.name === SENDS_PHOTOS) performWithSmallPhotos(action);
    else perform(action);
  }
}

async function performWithSmallPhotos(action) {
  // Shrinking takes a moment, in which the person may go to another screen.
  perform({ ...action, address: shownAddress(), files: await shrinkAll(action.files) });
}

function openScreen(address, region) {
  if (region) {
    replaceAddress(address);
    attempt(() => showScreen({ region }));
  } else {
    location.hash = address;
  }
}

function fieldsOf(form, button) {
  const fields = new URLSearchParams(new FormData(form));
  for (const field of form.querySelectorAll("input:not([type=hidden]), select, textarea")) {
    if (field.closest("[data-if-changed]") && field.value === savedValue(field)) fields.delete(field.name);
  }
  for (const other of decidedWith(form).filter((one) => one !== form)) {
    tickedIn(other).forEach((sighting) => fields.append("sighting", sighting));
  }
  if (button?.name) fields.append(button.name, button.value);
  return fields;
}

// The value that the field had when the server drew it.
function savedValue(field) {
  if (!field.options) return field.defaultValue;
  const saved = [...field.options].find((option) => option.defaultSelected);
  return saved ? saved.value : "";
}
