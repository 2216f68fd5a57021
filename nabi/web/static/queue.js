// Skipping the items of a review queue.

// A skipped item stays away until the queue is opened again. If a redraw brought it back, the next key would act on it.
const skipped = new Set();

export function listenForQueueChanges() {
  window.addEventListener("hashchange", () => skipped.clear());
}

export function skipItem(item) {
  skipped.add(identityOf(item));
  item.remove();
}

export function removeSkippedItems(root) {
  for (const item of root.querySelectorAll(".item")) {
    if (skipped.has(identityOf(item))) item.remove();
  }
}

// An item is known by the ids that its form would send.
function identityOf(item) {
  const fields = item.querySelectorAll("input[type=hidden], input[type=checkbox]");
  return [...fields].map((field) => field.value).join();
}
