// Photos that come before Home is drawn: from the camera in opening.html, or shared by another app.
import { find, findAll } from "../core/dom.js";
import { word } from "../core/layout.js";
import { showError, showLasting, toastButton } from "../core/toast.js";
import { personalCache } from "../offline/screen_copies.js";
import { submitFiles } from "./forms.js";

const CAMERA = "[data-call=upload] input[capture]";
const CHOOSER = "[data-call=upload] input[type=file][multiple]";

/** Its camera may still be open, so the input goes on listening after it has left the page. */
export function takeOverOpening() {
  const opening = find(document, ".opening", HTMLElement);
  const camera = find(opening, "input", HTMLInputElement);
  const send = senderThrough(CAMERA);
  opening.remove();
  camera.addEventListener("change", () => send?.([...(camera.files ?? [])]));
  send?.([...(camera.files ?? [])]);
}

/** service-worker.js has put them aside. They wait for a tap, because any web site can post to that address. */
export async function offerSharedPhotos() {
  const cache = await personalCache;
  const shared = await cache?.match("/shared");
  const send = senderThrough(CHOOSER);
  if (!cache || !shared || !send) return;
  const files = (await shared.formData()).getAll("photo").filter((photo) => photo instanceof File);
  // A file's time would be that of sharing, and 0 means unknown.
  const photos = files
    .filter((photo) => photo.size)
    .map((photo) => new File([photo], photo.name, { type: photo.type, lastModified: 0 }));
  await cache.delete("/shared");
  if (!photos.length) showError(word("empty_share"));
  else showLasting(`${word("shared")} ${photos.length}`, "", [toastButton(word("send"), () => send(photos))]);
}

/**
 * Returns a function that sends photos as if they were chosen in one of Home's inputs, or nothing on another screen.
 * @param {string} selector
 */
function senderThrough(selector) {
  const [first] = findAll(document, selector, HTMLInputElement);
  if (!first) return undefined;
  return (/** @type {File[]} */ photos) => {
    const [input = first] = findAll(document, selector, HTMLInputElement);
    submitFiles(input, photos);
  };
}
