// Sends an import's files, which may be thousands. It is no action, so the rest of the page works meanwhile.
import { check, handOver, renewHandOvers } from "./hand_overs.js";
import { goTo, isAt, shownAddress } from "./navigation.js";
import { attempt } from "./retrying.js";
import { call, Offline, pageOwner, Refused } from "./server.js";
import { makeRoom, showError, showLasting, showProgress, toastButton, word } from "./toast.js";
import { arrivals } from "./tokens.js";
import { appendFiles, tokenFor } from "./uploads.js";

// A browser opens six connections to a server, and the screens need some.
const AT_ONCE = 3;
const RETRY_MS = 2000;
const REDRAW_MS = 200;
const MEGABYTE = 2 ** 20;

let isSending = false;
let reminder;

// `name` and `fields` are the handler that gets the files, and its query string.
export async function sendForImport(name, fields, files) {
  makeRoom({ keepErrors: false });
  if (isSending) {
    showError(word("bulk").busy);
    return;
  }
  isSending = true;
  reminder?.remove();
  const address = shownAddress();
  const sending = { files: withKeys(files), cancel: new AbortController(), isOffline: false };
  const stopShowing = showSending(sending);
  try {
    const reply = await sendAndHandOver(sending, name, fields);
    if (reply?.error) showError(reply.error);
    else if (reply) openPlan(reply.go, address);
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    showError(error.message);
  } finally {
    stopShowing();
    isSending = false;
  }
  if (sending.cancel.signal.aborted) attempt(discardArrivals);
  else remindOfArrivals();
}

// After a reload the files themselves are out of reach, so the person must choose them again.
export async function remindOfArrivals() {
  const arrived = await arrivals.all();
  if (!arrived.length) return;
  // With no signal, they are taken to be there.
  const lost = new Set(await check("file", arrived.map(({ token }) => token)).then((facts) => facts.lost, () => []));
  await arrivals.remove(arrived.filter(({ token }) => lost.has(token)).map(({ key }) => key));
  const count = arrived.length - lost.size;
  if (!count || isSending) return;
  const discard = toastButton(word("bulk").discard, () => attempt(discardArrivals));
  reminder = showLasting(filled(word("bulk").stopped, { n: count }), "warn", [discard]);
}

async function discardArrivals() {
  const arrived = await arrivals.all();
  await call("discard_uploads", arrived.map(({ token }) => ["file", token]));
  await arrivals.remove(arrived.map(({ key }) => key));
}

// In the order of their names, so that the same choice gives the same plan.
function withKeys(files) {
  const owner = pageOwner();
  const twins = new Map();
  const sorted = [...files].sort((one, other) => one.name.localeCompare(other.name, "en"));
  return sorted.map((file) => {
    const facts = JSON.stringify([owner, file.name, file.blob.size, file.time]);
    twins.set(facts, (twins.get(facts) ?? 0) + 1);
    return { ...file, key: `${facts}${twins.get(facts)}`, bytesSent: 0 };
  });
}

// Returns the reply, or nothing if it was cancelled.
async function sendAndHandOver(sending, name, fields) {
  const { files, cancel } = sending;
  const choice = [name, fields, ...files.map(({ key }) => key)].join();
  const known = new Map((await arrivals.all()).map(({ key, token }) => [key, token]));
  files.forEach((file) => file.token = known.get(file.key));
  while (!cancel.signal.aborted) {
    try {
      const same = (await renewHandOvers()).find((record) => record.choice === choice);
      if (same) return await handOver(same);
      await forgetLost(files);
      sending.isOffline = false;
      if (cancel.signal.aborted) break;
      if (files.every((file) => file.token)) return await finish(files, name, fields, choice);
      await sendRemaining(sending);
    } catch (error) {
      if (!(error instanceof Offline)) throw error;
      sending.isOffline = true;
      if (!cancel.signal.aborted) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

async function finish(files, name, fields, choice) {
  const query = new URLSearchParams(fields);
  appendFiles(query, files);
  const reply = await handOver({ name, fields: query.toString(), choice });
  if (!reply.error) await arrivals.remove(files.map(({ key }) => key));
  return reply;
}

// The server deletes what has waited too long, and another tab may have cancelled.
async function forgetLost(files) {
  const lost = new Set((await check("file", files.map(({ token }) => token).filter(Boolean))).lost);
  for (const file of files) {
    if (lost.has(file.token)) delete file.token;
    file.bytesSent = 0;
  }
}

// The first failure, such as a full disk, stops the rest. What is under way then still arrives, and is kept.
async function sendRemaining({ files, cancel: { signal } }) {
  const remaining = files.filter((file) => !file.token).reverse();
  const storing = [];
  let failure;
  const sendInTurn = async () => {
    while (remaining.length && !failure && !signal.aborted) {
      const file = remaining.pop();
      file.token = await tokenFor(file.blob, { signal, onProgress: (bytes) => file.bytesSent = bytes });
      // Any other token tells why there is no file, and that may be mended by the next try.
      if (!file.token.includes(":")) storing.push(arrivals.put({ key: file.key, token: file.token }));
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, () => sendInTurn().catch((error) => failure ??= error)));
  await Promise.all(storing);
  if (failure) throw failure;
}

// Returns a function that ends the message.
function showSending(sending) {
  const { files, cancel } = sending;
  const size = files.reduce((sum, file) => sum + file.blob.size, 0);
  const progress = showProgress(toastButton(word("cancel"), () => cancel.abort()));
  const redraw = () => {
    const sent = files.reduce((sum, file) => sum + (file.token ? file.blob.size : file.bytesSent), 0);
    const done = files.filter((file) => file.token).length;
    const counts = { done, total: files.length, sent: megabytes(sent), size: megabytes(size) };
    const text = filled(word("bulk").sending, counts);
    progress.update(sending.isOffline ? `${text}\n${word("bulk").offline}` : text, sent / (size || 1));
  };
  redraw();
  const timer = setInterval(redraw, REDRAW_MS);
  const warn = (event) => event.preventDefault();
  window.addEventListener("beforeunload", warn);
  return () => {
    clearInterval(timer);
    window.removeEventListener("beforeunload", warn);
    progress.remove();
  };
}

// It does not pull a person away from the screen that they have moved to.
function openPlan(plan, chosenAt) {
  const open = () => attempt(() => goTo(plan));
  if (isAt(chosenAt)) open();
  else showLasting(word("bulk").ready, "", [toastButton(word("open"), open)]);
}

function megabytes(bytes) {
  return (bytes / MEGABYTE).toFixed(1);
}

function filled(text, values) {
  return text.replace(/\{(\w+)\}/g, (_, name) => values[name]);
}
