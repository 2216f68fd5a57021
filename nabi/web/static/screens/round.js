// Home's faces follow the colony that is chosen, and its ticks last only for their day.
import { isAt, partsOf } from "../core/addresses.js";
import { findAll } from "../core/dom.js";
import { attempt } from "../core/retrying.js";
import { replaceAddress } from "./history.js";
import { showScreen } from "./navigation.js";

const ALL_COLONIES = "0";
const CHIPS = ".colony-chips input";
const CHECK_MS = 60000;

/**
 * The server remembers a colony only once something has been recorded there.
 * @type {string | undefined}
 */
let lastChosen;

/** @param {HTMLElement} root */
export function watchRound(root) {
  root.addEventListener("change", ({ target }) => {
    if (!(target instanceof HTMLInputElement && target.matches(CHIPS))) return;
    lastChosen = target.value;
    updateRound();
  });
  // With no signal, nothing draws the screen again after midnight.
  document.addEventListener("visibilitychange", updateRound);
  setInterval(updateRound, CHECK_MS);
}

/** Call it with each screen that has just been drawn. */
export function updateRound() {
  const [round] = findAll(document, "#round", HTMLElement);
  if (!round) return;
  // With no signal, the copy on the phone may be yesterday's.
  round.classList.toggle("is-over", Date.now() >= Date.parse(round.dataset.until ?? ""));
  const chips = findAll(document, CHIPS, HTMLInputElement);
  const lastChip = chips.find((chip) => chip.value === lastChosen);
  if (lastChip && !partsOf(location.hash).query) lastChip.checked = true;
  const chosen = chips.find((chip) => chip.checked)?.value ?? "";
  round.hidden = round.dataset.colony !== chosen;
  const address = `#/identify?colony=${chosen || ALL_COLONIES}`;
  if (round.hidden && !isAt(address)) {
    replaceAddress(address);
    attempt(() => showScreen({ region: "#round" }));
  }
}
