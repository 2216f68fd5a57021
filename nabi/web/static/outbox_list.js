// Shows under Me what the outbox holds.
import { discard, sendAgain } from "./actions.js";
import { hasOutbox, storedActions } from "./outbox.js";
import { localiseTimes } from "./times.js";
import { word } from "./toast.js";

export async function listOutbox() {
  const section = document.querySelector("#outbox");
  if (!section) return;
  section.querySelector(".cannot-keep").hidden = hasOutbox;
  const actions = await storedActions();
  const row = section.querySelector("template").content.firstElementChild;
  section.querySelector("ul").replaceChildren(...actions.map((action) => filled(row.cloneNode(true), action)));
  section.querySelector(".holding").hidden = !actions.length;
  localiseTimes(section);
}

function filled(row, action) {
  const fields = new URLSearchParams(action.fields);
  const image = row.querySelector("img");
  image.onload = image.onerror = () => URL.revokeObjectURL(image.src);
  image.src = action.files.length ?
    URL.createObjectURL(action.files[0].blob) :
    `/picture/${fields.get("sighting")}/thumbnail`;
  const detail = action.files.length || fields.get("name") || action.label;
  row.querySelector("b").textContent = [word("outbox")[action.name], detail].filter(Boolean).join(": ");
  row.querySelector("time").dateTime = new Date(action.madeAt).toISOString();
  row.querySelector(".refusal").textContent = action.refusal ?? "";
  const [again, drop] = row.querySelectorAll("button");
  again.hidden = !action.refusal;
  again.onclick = () => sendAgain(action);
  drop.onclick = () => window.confirm(drop.dataset.confirm) && discard(action);
  return row;
}
