// The dialog that shows two photos side by side, with one zoom for both.

const ZOOM_SLIDER = "#compare input[type=range]";

export function listenForZoom(root) {
  root.addEventListener("input", ({ target }) => {
    if (target.matches(ZOOM_SLIDER)) zoom(target.value);
  });
}

export function openComparison(sightingIds) {
  const dialog = document.querySelector("#compare");
  for (const [index, image] of dialog.querySelectorAll("img").entries()) {
    // The time keeps the browser from showing a crop that it cached before the box moved.
    image.src = `/picture/${sightingIds[index]}/large?at=${Date.now()}`;
  }
  dialog.showModal();
  document.querySelector(ZOOM_SLIDER).value = 1;
  zoom(1);
}

// Each photo stays centred in its pane.
function zoom(factor) {
  for (const pane of document.querySelectorAll("#compare .panes > div")) {
    const image = pane.querySelector("img");
    image.style.width = `${100 * factor}%`;
    image.style.height = `${100 * factor}%`;
    pane.scrollTo((pane.scrollWidth - pane.clientWidth) / 2, (pane.scrollHeight - pane.clientHeight) / 2);
  }
}
