// Turns what a person does with a form into an action, or a move to another screen.
import { perform } from "./actions.js";
import { showScreen } from "./navigation.js";
import { call } from "./server.js";
import { attempt, showError } from "./toast.js";

export function listenToForms(root) {
  root.addEventListener("submit", onSubmit);
  root.addEventListener("change", ({ target }) => {
    if (target.files?.length) submitFiles(target);
  });
  root.addEventListener("input", ({ target }) => {
    if (target.dataset.live) attempt(() => search(target));
    else if (target.form?.hasAttribute("data-on-input")) submit(target.form);
  });
  root.addEventListener("focusin", ({ target }) => {
    if (target.dataset.live) attempt(() => search(target));
  });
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

function submitFiles(input) {
  submit(input.form, null, [...input.files]);
  // Without this, choosing the same file again would not count as a change.
  input.value = "";
}

function submit(form, button, files = []) {
  const options = { ...form.dataset, ...button?.dataset };
  const fields = fieldsOf(form, button);
  if (options.go) openScreen(`#/${options.go}?${fields}`, options.region);
  else if (options.most && files.length > Number(options.most)) showError(options.tooMany);
  else perform(options.call, fields, files, options);
}

function openScreen(address, region) {
  if (region) {
    history.replaceState(null, "", address);
    attempt(() => showScreen({ region }));
  } else {
    location.hash = address;
  }
}

function fieldsOf(form, button) {
  const fields = new URLSearchParams(new FormData(form, button));
  for (const field of form.elements) {
    const onlyIfChanged = field.type !== "hidden" && field.closest("[data-if-changed]");
    if (onlyIfChanged && field.value === savedValue(field)) fields.delete(field.name);
  }
  return fields;
}

// The value that the field had when the server drew it.
function savedValue(field) {
  if (!field.options) return field.defaultValue;
  const saved = [...field.options].find((option) => option.defaultSelected);
  return saved ? saved.value : "";
}

async function search(input) {
  const query = input.value;
  const reply = await call(input.dataset.live, new URLSearchParams({ q: query }));
  const results = input.parentElement.nextElementSibling;
  // If the person has typed more by now, a later reply will fill the results.
  if (query === input.value) results.innerHTML = reply.html;
}
