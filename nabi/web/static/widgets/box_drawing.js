// Drawing a box around a cat, by dragging or with four sliders.
// A box is [left, top, right, bottom], each a share of the photo from 0 to 1.
import { around, find, findAll, targetOf } from "../core/dom.js";

// A smaller drag is taken for a tap, and leaves the box as it was.
const SMALLEST_SIDE = 0.02;
const DECIMALS = 4;

/** @param {HTMLElement} root */
export function listenForDrawing(root) {
  root.addEventListener("pointerdown", (event) => {
    const frame = targetOf(event).closest("[data-draw]");
    if (frame instanceof HTMLElement) startDrag(frame, event);
  });
  root.addEventListener("input", ({ target }) => {
    if (!(target instanceof HTMLInputElement) || target.type !== "range") return;
    if (target.form?.querySelector("[data-draw]")) setBoxFromSliders(target.form);
  });
}

/** @param {HTMLElement} root */
export function showSavedBox(root) {
  for (const frame of root.querySelectorAll("[data-draw]")) {
    setBoxFromSliders(around(frame, "form", HTMLFormElement));
  }
}

/** @param {HTMLFormElement} form */
function slidersOf(form) {
  return findAll(form, "input[type=range]", HTMLInputElement);
}

/** @param {HTMLFormElement} form */
function setBoxFromSliders(form) {
  setBox(
    form,
    slidersOf(form).map((slider) => slider.valueAsNumber),
  );
}

/**
 * Keeps the hidden field, the outline and the sliders in step.
 * @param {HTMLFormElement} form
 * @param {number[]} box
 */
function setBox(form, box) {
  const [left, top, right, bottom] = box;
  const insets = [top, 1 - right, 1 - bottom, left];
  find(form, "input[name=box]", HTMLInputElement).value = box.map((edge) => edge.toFixed(DECIMALS)).join(" ");
  find(form, ".drawn", HTMLElement).style.inset = insets.map((share) => `${100 * share}%`).join(" ");
  for (const [index, slider] of slidersOf(form).entries()) {
    slider.value = String(box[index]);
  }
}

/**
 * @param {HTMLElement} frame
 * @param {PointerEvent} downEvent
 */
function startDrag(frame, downEvent) {
  const area = frame.getBoundingClientRect();
  const start = pointIn(area, downEvent);
  downEvent.preventDefault();
  frame.setPointerCapture(downEvent.pointerId);
  frame.onpointermove = (moveEvent) => {
    const end = pointIn(area, moveEvent);
    const left = Math.min(start.x, end.x);
    const top = Math.min(start.y, end.y);
    const right = Math.max(start.x, end.x);
    const bottom = Math.max(start.y, end.y);
    if (Math.min(right - left, bottom - top) < SMALLEST_SIDE) return;
    setBox(around(frame, "form", HTMLFormElement), [left, top, right, bottom]);
  };
  frame.onlostpointercapture = () => {
    frame.onpointermove = null;
  };
}

/**
 * @param {DOMRect} area
 * @param {PointerEvent} event
 */
function pointIn(area, event) {
  return {
    x: clampToPhoto((event.clientX - area.left) / area.width),
    y: clampToPhoto((event.clientY - area.top) / area.height),
  };
}

/** @param {number} share */
function clampToPhoto(share) {
  return Math.min(1, Math.max(0, share));
}
