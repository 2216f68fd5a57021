// Candidates step back when a person sees what contradicts them. The server has listed what would, for each of
// them, so this needs no signal.
import { around, findAll, targetOf } from "../core/dom.js";

/** @param {HTMLElement} root */
export function listenForObservations(root) {
  root.addEventListener("change", (event) => {
    const form = targetOf(event).closest("form.seen");
    if (form) applyObservations(around(form, ".visit", Element));
  });
}

/** @param {Element} part */
export function applyObservations(part) {
  for (const form of findAll(part, "form.seen", HTMLFormElement)) {
    const fields = new FormData(form);
    const seen = [fields.get("ear"), fields.get("coat")].filter(Boolean).map(String);
    for (const candidate of findAll(around(form, ".visit", Element), "[data-contradicted-by]", HTMLElement)) {
      const contradicting = candidate.dataset.contradictedBy?.split(" ") ?? [];
      const isContradicted = seen.some((fact) => contradicting.includes(fact));
      candidate.classList.toggle("stepped-back", isContradicted);
    }
  }
}
