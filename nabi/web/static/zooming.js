// Zooming the photos of a comparison: two fingers for one photo, and the slider for all of them.

const MOST_ZOOM = 5;

let lastSpread = 0;

export function listenForZoom(dialog) {
  dialog.addEventListener("input", slide);
  dialog.addEventListener("touchstart", pinch, { passive: false });
  dialog.addEventListener("touchmove", pinch, { passive: false });
}

// The point at x and y, in pixels from the pane's corner, stays where it is. One finger then scrolls the pane.
export function zoom(pane, factor, x = pane.clientWidth / 2, y = pane.clientHeight / 2) {
  const limited = Math.min(Math.max(factor, 1), MOST_ZOOM);
  const growth = limited / zoomOf(pane);
  const left = (pane.scrollLeft + x) * growth - x;
  const top = (pane.scrollTop + y) * growth - y;
  pane.style.setProperty("--zoom", limited);
  pane.scrollTo(left, top);
}

function zoomOf(pane) {
  return Number(pane.style.getPropertyValue("--zoom") || 1);
}

function slide({ currentTarget: dialog, target: slider }) {
  for (const pane of dialog.querySelectorAll(".pane")) {
    zoom(pane, Number(slider.value));
  }
}

function pinch(event) {
  const pane = event.target.closest(".pane");
  if (!pane || event.touches.length !== 2) return;
  if (event.cancelable) event.preventDefault();
  const [one, other] = event.touches;
  const spread = Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY);
  if (event.type === "touchmove" && lastSpread) {
    const corner = pane.getBoundingClientRect();
    const x = (one.clientX + other.clientX) / 2 - corner.left;
    const y = (one.clientY + other.clientY) / 2 - corner.top;
    zoom(pane, zoomOf(pane) * spread / lastSpread, x, y);
  }
  lastSpread = spread;
}
