// A cat's picture card for a group's chat. It is drawn here, since the phone has the fonts for every name.
import { find } from "../core/dom.js";
import { Offline } from "../core/server.js";

/** @typedef {{ name: string, picture: string | null, lines: string[] }} Card */

const WIDTH = 1080;
const MARGIN = 60;
const NAME = { size: 84, weight: 700, colour: "#2a211b" };
const LINE = { size: 48, weight: 400, colour: "#6b5f55" };
const LINE_SPACING = 1.4;
const TALLEST_PICTURE = 1.1 * WIDTH;

/** @type {File} */
let drawn;

/**
 * The person sees the card before it goes. Safari also needs that second tap, to share without a pause before it.
 * @param {Card} card
 */
export async function drawCard(card) {
  const jpeg = await painted(card);
  const dialog = document.querySelector("#share-card");
  if (!(dialog instanceof HTMLDialogElement) || dialog.open) return;
  drawn = new File([jpeg], `${card.name.replace(/[\\/:*?"<>|]/g, " ")}.jpg`, { type: jpeg.type });
  const image = find(dialog, "img", HTMLImageElement);
  URL.revokeObjectURL(image.src);
  image.src = URL.createObjectURL(drawn);
  Object.assign(find(dialog, "a", HTMLAnchorElement), { href: image.src, download: drawn.name });
  find(dialog, "[data-click]", HTMLElement).hidden = !navigator.canShare?.({ files: [drawn] });
  dialog.showModal();
}

export function shareCard() {
  // It also fails when the person closes the sheet, and the card is then still there to save.
  navigator.share({ files: [drawn] }).catch(console.warn);
}

/**
 * @param {Card} card
 * @returns {Promise<Blob>}
 */
async function painted({ name, picture, lines }) {
  const image = picture ? await loaded(picture) : null;
  const scale = image ? Math.min(WIDTH / image.width, TALLEST_PICTURE / image.height) : 0;
  const [width, height] = [scale * (image?.width ?? 0), scale * (image?.height ?? 0)];
  const texts = [{ ...NAME, text: name }, ...lines.map((text) => ({ ...LINE, text }))];
  const canvas = document.createElement("canvas");
  canvas.width = WIDTH;
  canvas.height = height + 2 * MARGIN + LINE_SPACING * texts.reduce((sum, { size }) => sum + size, 0);
  const context = canvas.getContext("2d");
  if (!context) throw new Error("The browser has no room for a canvas.");
  context.fillStyle = "#faf6f0";
  context.fillRect(0, 0, canvas.width, canvas.height);
  if (image) context.drawImage(image, (WIDTH - width) / 2, 0, width, height);
  context.textBaseline = "top";
  let top = height + MARGIN;
  for (const { text, size, weight, colour } of texts) {
    context.font = `${weight} ${size}px system-ui, sans-serif`;
    context.fillStyle = colour;
    context.fillText(fitted(text, context), MARGIN, top);
    top += LINE_SPACING * size;
  }
  return new Promise((resolve) => canvas.toBlob((blob) => blob && resolve(blob), "image/jpeg", 0.9));
}

/** @param {string} address */
async function loaded(address) {
  const image = new Image();
  image.src = address;
  await image.decode().catch(() => Promise.reject(new Offline()));
  return image;
}

/**
 * @param {string} text
 * @param {CanvasRenderingContext2D} context
 */
function fitted(text, context) {
  let letters = [...text];
  while (context.measureText(letters.join("")).width > WIDTH - 2 * MARGIN) {
    letters = [...letters.slice(0, -2), "…"];
  }
  return letters.join("");
}
