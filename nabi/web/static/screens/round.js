// Home's faces follow the colony that is chosen, and its ticks last only for their day.
import { isAt } from "../core/addresses.js";
import { findAll } from "../core/dom.js";
import { attempt } from "../core/retrying.js";
import { replaceAddress } from "./history.js";
import { showScreen } from "./navigation.js";

const ALL_COLONIES = "0";

/** Call it with each screen that has just been drawn, and whenever a field changes. */
export function updateRound() {
  const [round] = findAll(document, "#round", HTMLElement);
  if (!round) return;
  // With no signal, the copy on the phone may be yesterday's.
  round.classList.toggle("is-over", Date.now() >= Date.parse(round.dataset.until ?? ""));
  const [chip] = findAll(document, ".colony-chips :checked", HTMLInputElement);
  const chosen = chip?.value ?? "";
  round.hidden = round.dataset.colony !== chosen;
  const address = `#/identify?colony=${chosen || ALL_COLONIES}`;
  if (round.hidden && !isAt(address)) {
    replaceAddress(address);
    attempt(() => showScreen({ region: "#round" }));
  }
}
