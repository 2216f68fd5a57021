// Candidates step back when a person sees what contradicts them. The server has listed what would, for each of
// them, so this needs no signal.

export function listenForObservations(root) {
  root.addEventListener("change", ({ target }) => {
    if (target.form?.matches(".seen")) applyObservations(target.closest(".visit"));
  });
}

export function applyObservations(part) {
  for (const form of part.querySelectorAll("form.seen")) {
    const fields = new FormData(form);
    const seen = [fields.get("ear"), fields.get("coat")].filter(Boolean);
    for (const candidate of form.closest(".visit").querySelectorAll("[data-contradicted-by]")) {
      const contradicting = candidate.dataset.contradictedBy.split(" ");
      candidate.classList.toggle("stepped-back", seen.some((fact) => contradicting.includes(fact)));
    }
  }
}
