// Starts the page. docs/pages.md says how screens, forms and replies work, and lists the data- attributes.
import { resumeOutbox, warnBeforeLeaving } from "./actions.js";
import { remindOfArrivals } from "./bulk_upload.js";
import { listenForClicks } from "./clicks.js";
import { listenForDrawing } from "./drawing.js";
import { listenToForms } from "./forms.js";
import { watchHandOvers } from "./hand_overs.js";
import { install } from "./installing.js";
import { listenForFilters } from "./kept.js";
import { listenForKeys } from "./keys.js";
import { startNavigation } from "./navigation.js";
import { listenForObservations } from "./observations.js";
import { addQuestionDialog } from "./question.js";
import { listenForQueueChanges } from "./queue.js";
import { retryWhenOnline } from "./retrying.js";
import { listenForSearches } from "./search.js";
import { listenForSelection } from "./selection.js";
import { holdKeysWhileSettling } from "./settling.js";
import { offerSharedPhotos } from "./shared.js";
import { addToast } from "./toast.js";

// Each listener is on the root or the window, so it outlives the screens that are drawn inside the root.
export function start(element) {
  const root = element.querySelector("#nabi");
  addQuestionDialog(root);
  addToast(root);
  holdKeysWhileSettling();
  listenForClicks(root);
  listenForDrawing(root);
  listenForFilters(root);
  listenForKeys();
  listenForObservations(root);
  listenForQueueChanges();
  listenForSearches(root);
  listenForSelection(root);
  listenToForms(root);
  retryWhenOnline();
  warnBeforeLeaving();
  // The first screen says who is signed in, and brings the texts.
  startNavigation(root, () => {
    resumeOutbox();
    document.addEventListener("visibilitychange", () => document.hidden || resumeOutbox());
    offerSharedPhotos();
    remindOfArrivals();
    watchHandOvers();
    install();
  });
}
