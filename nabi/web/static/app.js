// Starts the page, and names each script that has a part in a screen. docs/pages.md says how they work together.
import { actions } from "./actions/actions.js";
import { offerSharedPhotos, takeOverOpening } from "./actions/early_photos.js";
import { listenToForms } from "./actions/forms.js";
import { addQuestionDialog } from "./actions/replies.js";
import { askBeforeLeaving, findAll, pageRoot } from "./core/dom.js";
import { holdKeysWhileSettling, settleBehindDialogs } from "./core/double_taps.js";
import { pageLanguage, word } from "./core/layout.js";
import { retryWhenOnline } from "./core/retrying.js";
import { localiseTimes } from "./core/times.js";
import { addToast } from "./core/toast.js";
import { remindOfArrivals } from "./importing/bulk_upload.js";
import { watchHandOvers } from "./importing/hand_over.js";
import { listOutbox } from "./offline/outbox_list.js";
import { keepStartFiles } from "./offline/start_files.js";
import { startNavigation } from "./screens/navigation.js";
import { updateRound, watchRound } from "./screens/round.js";
import { listenForDrawing, showSavedBox } from "./widgets/box_drawing.js";
import { listenForClicks } from "./widgets/clicks.js";
import { reopenComparison } from "./widgets/comparison.js";
import { listenForKeys } from "./widgets/keyboard.js";
import { renewSubscription, showNotificationState } from "./widgets/notifications.js";
import { applyObservations, listenForObservations } from "./widgets/observations.js";
import { forgetSkipsOnLeaving, showFirstItem } from "./widgets/review_queue.js";
import { listenForSearches, repeatSearches } from "./widgets/search.js";

const PIXELS_BEFORE_SUBTAB = 60;

/**
 * Each listener is on the root or the window, so it outlives the screens that are drawn inside the root.
 * @param {HTMLElement} element Gradio's HTML component
 */
export function start(element) {
  const root = pageRoot();
  element.append(root);
  addQuestionDialog(root);
  addToast(root);
  holdKeysWhileSettling();
  settleBehindDialogs();
  listenForClicks(root);
  listenForDrawing(root);
  listenForKeys();
  listenForObservations(root);
  forgetSkipsOnLeaving();
  watchRound(root);
  listenForSearches(root);
  listenToForms(root);
  retryWhenOnline();
  askBeforeLeaving(() => actions.holdsUnstored());
  startNavigation(root, (isFirst) => {
    completeScreen(root);
    if (isFirst) resumeWork();
  });
}

/**
 * Does what the server cannot do for a screen.
 * @param {HTMLElement} root
 */
function completeScreen(root) {
  document.documentElement.lang = pageLanguage();
  setTitle(root);
  showFirstItem();
  updateRound();
  showNotificationState();
  localiseTimes(root);
  showSavedBox(root);
  repeatSearches(root);
  applyObservations(root);
  reopenComparison();
  revealCurrentSubtab(root);
  listOutbox(actions);
}

// It waits for the first screen, which says who is signed in, and brings the texts.
function resumeWork() {
  actions.resume();
  document.addEventListener("visibilitychange", () => document.hidden || actions.resume());
  takeOverOpening();
  offerSharedPhotos();
  remindOfArrivals();
  watchHandOvers();
  keepStartFiles();
  renewSubscription();
}

/**
 * For example, "Same cat? · Review · Nabi".
 * @param {HTMLElement} root
 */
function setTitle(root) {
  const headings = [".subtabs [aria-current]", "h1"].map((selector) => root.querySelector(selector)?.textContent);
  document.title = [...headings, word("name")].flatMap((text) => (text ? [text.trim()] : [])).join(" · ");
}

/** @param {HTMLElement} root */
function revealCurrentSubtab(root) {
  const [subtab] = findAll(root, ".subtabs [aria-current]", HTMLElement);
  subtab?.parentElement?.scrollTo(subtab.offsetLeft - PIXELS_BEFORE_SUBTAB, 0);
}
