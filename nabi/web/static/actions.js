// Sends an action, with its files, to its handler, and does what the reply says.
import { revealNamedVisit, showInside, showScreen } from "./navigation.js";
import { call, upload } from "./server.js";
import { attempt, showBusy, showError, showNotice, toastButton, word } from "./toast.js";

const ACTION_SECONDS = 60;
const SECONDS_PER_FILE = 20;
// A quick action ends before this, so its spinner never flashes.
const SPINNER_DELAY_MS = 400;

// One action runs at a time, so that a double tap does not send it twice.
let busy = false;

// `options` may have `into`, `region` and `seconds`, as the data- attributes of those names.
export function perform(name, fields, files = [], options = {}) {
  // These two outlive a failed try. A retry skips the files that arrived, and never repeats an answered action.
  const uploaded = [];
  let reply;

  return attempt(async () => {
    if (busy) return;
    busy = true;
    const spinner = setTimeout(() => showBusy(word("working")), files.length ? 0 : SPINNER_DELAY_MS);
    try {
      if (!reply) {
        await uploadRemaining(files, uploaded);
        const allFields = withFiles(fields, files, uploaded);
        // The server deletes uploads as it reads them, even if its answer is then lost.
        uploaded.length = 0;
        reply = await call(name, allFields, options.seconds ?? ACTION_SECONDS + SECONDS_PER_FILE * files.length);
      }
      await redraw(reply, options);
      announce(reply);
    } finally {
      clearTimeout(spinner);
      busy = false;
    }
  });
}

async function uploadRemaining(files, uploaded) {
  for (const file of files.slice(uploaded.length)) {
    if (files.length > 1) showBusy(`${word("sending")} ${uploaded.length + 1}/${files.length}`);
    uploaded.push(await upload(file));
  }
}

function withFiles(fields, files, uploaded) {
  const allFields = new URLSearchParams(fields);
  for (const [index, file] of files.entries()) {
    allFields.append("file", uploaded[index]);
    allFields.append("file_name", file.webkitRelativePath || file.name);
    allFields.append("file_time", file.lastModified);
  }
  return allFields;
}

async function redraw(reply, { into, region }) {
  if (into && reply.html) {
    if (region) await showScreen({ region });
    showInside(into, reply.html);
  } else if (reply.go === "back") {
    history.back();
  } else if (reply.go && reply.go !== location.hash) {
    history.pushState(null, "", reply.go);
    await showScreen({ moved: true, html: reply.html });
  } else if (!reply.error) {
    await showScreen();
    revealNamedVisit();
  }
}

function announce(reply) {
  if (reply.error) showError(reply.error);
  else showNotice(reply.notice, reply.undo ? [undoButton(reply.undo)] : []);
}

function undoButton(change) {
  return toastButton(word("undo"), () => perform("undo", new URLSearchParams({ change })));
}
