// Photos that another app has shared, which service-worker.js has put aside.
import { findAll } from "../core/dom.js";
import { word } from "../core/layout.js";
import { showLasting, toastButton } from "../core/toast.js";
import { personalCache } from "./screen_copies.js";

const CHOOSER = "[data-call=upload] input[type=file][multiple]";

/**
 * They wait for a tap, because any web site can post to the address that takes them.
 * @param {(input: HTMLInputElement) => void} submitFiles
 */
export async function offerSharedPhotos(submitFiles) {
  const cache = await personalCache;
  const shared = await cache?.match("/shared");
  const [chooser] = findAll(document, CHOOSER, HTMLInputElement);
  if (!cache || !shared || !chooser) return;
  const chosen = new DataTransfer();
  for (const photo of (await shared.formData()).getAll("photo")) {
    if (!(photo instanceof File)) continue;
    // Its time would be that of sharing, and 0 means unknown.
    chosen.items.add(new File([photo], photo.name, { type: photo.type, lastModified: 0 }));
  }
  await cache.delete("/shared");
  const send = () => {
    const [input = chooser] = findAll(document, CHOOSER, HTMLInputElement);
    input.files = chosen.files;
    submitFiles(input);
  };
  showLasting(`${word("shared")} ${chosen.files.length}`, "", [toastButton(word("send"), send)]);
}
