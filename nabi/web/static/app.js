// Shows the screen that the address names, and sends forms to their handlers. Markup says what happens:
//   data-call    the handler of a form, or of one of its buttons     data-go      the page that a form opens
//   data-into    where a handler's own markup goes                   data-region  redraw only this part
//   data-seconds how long a slow handler may take
//   data-poll    redraw this part each second                        data-live    call a handler while typing
import { call, upload, Offline, Refused } from "./server.js";
import { enliven, listen } from "./widgets.js";

let root, toast, timer, shown = 0, busy = false;
const word = (name) => root.firstElementChild?.dataset[name] ?? "↻";

function say(text, kind = "", ...buttons) {
  clearTimeout(timer);
  toast.className = text ? `toast ${kind}` : "";
  toast.replaceChildren();
  if (!text) return;
  toast.append(Object.assign(document.createElement("span"), { textContent: text }));
  if (kind !== "busy") buttons.push([word("close"), () => say("")]);
  for (const [textContent, onclick] of buttons) {
    toast.append(Object.assign(document.createElement("button"), { textContent, onclick }));
  }
  if (!kind) timer = setTimeout(() => say(""), 12000);
}

async function attempt(work) {
  try {
    await work();
  } catch (error) {
    if (error instanceof Refused) say(error.message, "bad");
    else if (error instanceof Offline) say(word("offline"), "bad offline", [word("retry"), () => (say(""), attempt(work))]);
    else throw error;
  }
}

async function fetchPage() {
  const [page, query] = location.hash.slice(2).split("?");
  return call(`page_${page || "identify"}`, query ?? "").catch((error) => {
    if (error instanceof Refused && page) return { go: "#/" }; // there is no such page
    throw error;
  });
}

// With `html`, the screen came along with an action's reply, which saves a phone one round trip.
async function show({ region, moved, html } = {}) {
  const turn = ++shown;
  const reply = html ? { html } : await fetchPage();
  if (turn !== shown) return;
  if (reply.go) return location.replace(reply.go);
  const fresh = document.createRange().createContextualFragment(reply.html);
  const [before, after] = region ? [root.querySelector(region), fresh.querySelector(region)] : [];
  if (before && after) before.replaceWith(after);
  else {
    const hadFocus = root.contains(document.activeElement);
    root.replaceChildren(fresh);
    if (moved || hadFocus) root.querySelector("#screen").focus({ preventScroll: true });
    if (moved) scrollTo(0, 0);
  }
  document.documentElement.lang = root.firstElementChild.lang;
  enliven(root);
  if (root.querySelector("[data-poll]")) setTimeout(() => poll(turn), 1000);
}

function poll(turn) {
  if (turn !== shown) return;
  const next = shown + 1;
  show({ region: "#progress" }).catch(() => setTimeout(() => poll(next), 3000));
}

async function follow(reply, { into, region } = {}) {
  if (into && reply.html) {
    if (region) await show({ region });
    root.querySelector(into).innerHTML = reply.html;
    root.querySelector(into).scrollIntoView({ block: "nearest" });
  } else if (reply.go === "back") history.back();
  else if (reply.go && reply.go !== location.hash) {
    history.pushState(null, "", reply.go);
    await show({ moved: true, html: reply.html });
  } else if (!reply.error) {
    await show();
    root.querySelector(".visit:only-of-type .named")?.scrollIntoView({ block: "center" });
  }
  const undo = () => perform("undo", new URLSearchParams({ change: reply.undo }));
  if (reply.error) say(reply.error, "bad");
  else say(reply.notice, "", ...(reply.undo ? [[word("undo"), undo]] : []));
}

// A retry sends the same fields and files again, and skips the files that already arrived.
function perform(name, fields, files = [], options = {}) {
  const arrived = [];
  let reply;
  return attempt(async () => {
    if (busy) return;
    busy = true;
    const slow = setTimeout(() => say(word("working"), "busy"), files.length ? 0 : 400);
    try {
      while (!reply && arrived.length < files.length) {
        if (files.length > 1) say(`${word("sending")} ${arrived.length + 1}/${files.length}`, "busy");
        arrived.push(await upload(files[arrived.length]));
      }
      const all = new URLSearchParams(fields);
      files.forEach((file, place) => {
        all.append("file", arrived[place]);
        all.append("file_name", file.webkitRelativePath || file.name);
      });
      arrived.length = 0; // the server deletes them as it reads them, even if its answer is then lost
      reply ??= await call(name, all, options.seconds ?? 60 + 20 * files.length);
      await follow(reply, options);
    } finally {
      clearTimeout(slow);
      busy = false;
    }
  });
}

function fieldsOf(form, button) {
  const fields = new URLSearchParams(new FormData(form, button));
  for (const field of form.elements) {
    const saved = field.options ? [...field.options].find((option) => option.defaultSelected)?.value ?? "" : field.defaultValue;
    if (field.type !== "hidden" && field.closest("[data-if-changed]") && field.value === saved) fields.delete(field.name);
  }
  return fields;
}

function submit(form, button, files = []) {
  const options = { ...form.dataset, ...button?.dataset };
  if (options.go) {
    const target = `#/${options.go}?${fieldsOf(form, button)}`;
    if (!options.region) return (location.hash = target);
    history.replaceState(null, "", target);
    return attempt(() => show(options));
  }
  if (files.length > Number(options.most)) return say(options.tooMany, "bad");
  perform(options.call, fieldsOf(form, button), files, options);
}

async function search(input) {
  const q = input.value;
  const reply = await call(input.dataset.live, new URLSearchParams({ q }));
  if (q === input.value) input.parentElement.nextElementSibling.innerHTML = reply.html;
}

export function start(element) {
  root = element.querySelector("#nabi");
  toast = Object.assign(document.createElement("div"), { id: "toast", role: "status" });
  root.after(toast);
  listen(root);
  root.addEventListener("submit", (event) => {
    const { target: form, submitter: button } = event;
    if (button?.dataset.confirm && !confirm(button.dataset.confirm)) return event.preventDefault();
    if (form.hasAttribute("method")) return;
    event.preventDefault();
    submit(form, button);
  });
  root.addEventListener("change", ({ target }) => {
    if (target.files?.length) {
      submit(target.form, null, [...target.files]);
      target.value = "";
    } else if (target.form?.hasAttribute("data-on-change")) submit(target.form);
  });
  root.addEventListener("input", ({ target }) => {
    if (target.dataset.live) attempt(() => search(target));
    else if (target.form?.dataset.go && target.form.dataset.region) submit(target.form);
  });
  root.addEventListener("focusin", ({ target }) => target.dataset.live && attempt(() => search(target)));
  addEventListener("hashchange", () => attempt(() => show({ moved: true })));
  attempt(show);
}
