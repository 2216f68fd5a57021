// Items of a queue that are decided together: a choice in one of them applies to the ticked photos of all.

const SELECTED = ".item .select:checked";

export function listenForSelection(root) {
  root.addEventListener("change", () => showSelection(root));
}

export function showSelection(root) {
  const bar = root.querySelector(".inbox ~ .selection");
  if (!bar) return;
  bar.hidden = !root.querySelector(SELECTED);
  bar.querySelector("b").textContent = selectedForms().flatMap(tickedIn).length;
}

export function unselect(root) {
  for (const checkbox of root.querySelectorAll(SELECTED)) {
    checkbox.checked = false;
  }
  showSelection(root);
}

// The forms that go along with this one, which is among them.
export function decidedWith(form) {
  return form.querySelector(".select:checked") ? selectedForms() : [form];
}

export function tickedIn(form) {
  return new FormData(form).getAll("sighting");
}

function selectedForms() {
  return [...document.querySelectorAll(SELECTED)].map((checkbox) => checkbox.form);
}
