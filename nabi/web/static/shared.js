// Photos that another app has shared, which service-worker.js has put aside.
import { submitFiles } from "./forms.js";
import { PERSONAL_CACHE } from "./server.js";
import { showLasting, toastButton, word } from "./toast.js";

const CHOOSER = "[data-call=upload] input[type=file][multiple]";

// They wait for a tap, because any web site can post to the address that takes them.
export async function offerSharedPhotos() {
  const cache = await window.caches?.open(PERSONAL_CACHE).catch(() => undefined);
  const shared = await cache?.match("/shared");
  const chooser = document.querySelector(CHOOSER);
  if (!shared || !chooser) return;
  const chosen = new DataTransfer();
  for (const photo of (await shared.formData()).getAll("photo")) {
    // Its time would be that of sharing, and 0 means unknown.
    chosen.items.add(new File([photo], photo.name, { type: photo.type, lastModified: 0 }));
  }
  await cache.delete("/shared");
  const send = () => {
    const input = document.querySelector(CHOOSER) ?? chooser;
    input.addEventListener("change", submitFiles);
    input.files = chosen.files;
    input.dispatchEvent(new Event("change"));
  };
  showLasting(`${word("shared")} ${chosen.files.length}`, "", [toastButton(word("send"), send)]);
}
