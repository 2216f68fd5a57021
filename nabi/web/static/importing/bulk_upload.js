// Sends an import's files, which may be thousands. It is no action, so the rest of the page works meanwhile.
import { isAt } from "../core/addresses.js";
import { Store } from "../core/database.js";
import { askBeforeLeaving } from "../core/dom.js";
import { bulkWord, pageOwner, word } from "../core/layout.js";
import { attempt, sleep } from "../core/retrying.js";
import { call, Offline, Refused } from "../core/server.js";
import { makeRoom, showError, showLasting, showProgress, toastButton } from "../core/toast.js";
import { appendFiles, hasArrived, MEGABYTE, tokenFor } from "../core/uploads.js";
import { goTo, presentAddress } from "../screens/navigation.js";
import { handOver, lostAmong, openHandOvers } from "./hand_over.js";

/** @import { ChosenFile } from "../core/uploads.js" */

/**
 * @typedef {ChosenFile & { key: string, bytesSent: number }} ImportFile The same file has the same key next time.
 * @typedef {{ files: ImportFile[], cancel: AbortController, isOffline: boolean }} Sending
 */

// A browser opens six connections to a server, and the screens need some.
const AT_ONCE = 3;
const RETRY_MS = 2000;
const REDRAW_MS = 200;

/**
 * The token of each file that has arrived, until all have and one hand-over takes their place.
 * @type {Store<{ key: string, owner: string, token: string }>}
 */
const arrivals = new Store("nabi-arrivals", "records", "relaxed");
let isSending = false;
/** @type {HTMLElement | undefined} */
let reminder;

/**
 * `name` and `fields` are the handler that gets the files, and its query string.
 * @param {string} name
 * @param {string} fields
 * @param {ChosenFile[]} files
 */
export async function sendForImport(name, fields, files) {
  makeRoom({ keepErrors: false });
  if (isSending) {
    showError(bulkWord("busy"));
    return;
  }
  isSending = true;
  reminder?.remove();
  const address = presentAddress();
  const sending = { files: withKeys(files), cancel: new AbortController(), isOffline: false };
  const stopShowing = showSending(sending);
  try {
    const plan = await sendAndHandOver(sending, name, fields);
    if (plan) openPlan(plan, address);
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
  const arrived = await arrivals.own();
  if (!arrived.length) return;
  // With no signal, they are taken to be there.
  const lost = await lostAmong(tokensOf(arrived)).catch(() => new Set());
  await forgetArrivals(arrived.filter(({ token }) => lost.has(token)));
  const count = arrived.length - lost.size;
  if (!count || isSending) return;
  const discard = toastButton(bulkWord("discard"), () => attempt(discardArrivals));
  reminder = showLasting(bulkWord("stopped", { n: count }), "warn", [discard]);
}

async function discardArrivals() {
  const arrived = await arrivals.own();
  await call(
    "discard_uploads",
    arrived.map(({ token }) => ["file", token]),
  );
  await forgetArrivals(arrived);
}

/** @param {{ key: string }[]} files */
function forgetArrivals(files) {
  return arrivals.remove(files.map(({ key }) => key)).catch(console.warn);
}

/** @param {{ token?: string }[]} files */
function tokensOf(files) {
  return files.flatMap(({ token }) => token ?? []);
}

/**
 * In the order of their names, so that the same choice gives the same plan.
 * @param {ChosenFile[]} files
 * @returns {ImportFile[]}
 */
function withKeys(files) {
  const owner = pageOwner();
  /** @type {Map<string, number>} */
  const twins = new Map();
  const sorted = [...files].sort((one, other) => one.name.localeCompare(other.name, "en"));
  return sorted.map((file) => {
    const facts = JSON.stringify([owner, file.name, file.blob.size, file.time]);
    twins.set(facts, (twins.get(facts) ?? 0) + 1);
    return { ...file, key: `${facts}${twins.get(facts)}`, bytesSent: 0 };
  });
}

/**
 * Returns the address of the plan, or nothing if it was cancelled.
 * @param {Sending} sending
 * @param {string} name
 * @param {string} fields
 */
async function sendAndHandOver(sending, name, fields) {
  const { files, cancel } = sending;
  const choice = [name, fields, ...files.map(({ key }) => key)].join();
  const known = new Map((await arrivals.own()).map(({ key, token }) => [key, token]));
  for (const file of files) file.token = known.get(file.key);
  while (!cancel.signal.aborted) {
    try {
      const same = (await openHandOvers()).open.find((record) => record.choice === choice);
      if (same) return await handOver(same);
      await forgetLost(files);
      sending.isOffline = false;
      if (cancel.signal.aborted) break;
      if (files.every((file) => file.token)) return await finish(files, name, fields, choice);
      await sendRemaining(sending);
    } catch (error) {
      if (!(error instanceof Offline)) throw error;
      sending.isOffline = true;
      if (!cancel.signal.aborted) await sleep(RETRY_MS);
    }
  }
}

/**
 * @param {ImportFile[]} files
 * @param {string} name
 * @param {string} fields
 * @param {string} choice
 */
async function finish(files, name, fields, choice) {
  const query = new URLSearchParams(fields);
  appendFiles(query, files);
  const plan = await handOver({ name, fields: query.toString(), choice });
  await forgetArrivals(files);
  return plan;
}

/**
 * The server deletes what has waited too long, and another tab may have cancelled.
 * @param {ImportFile[]} files
 */
async function forgetLost(files) {
  const lost = await lostAmong(tokensOf(files));
  for (const file of files) {
    if (file.token && lost.has(file.token)) file.token = undefined;
    file.bytesSent = 0;
  }
}

/**
 * The first failure, such as a full disk, stops the rest. What is under way then still arrives, and is kept.
 * @param {Sending} sending
 */
async function sendRemaining({ files, cancel: { signal } }) {
  const remaining = files.filter((file) => !file.token).reverse();
  /** @type {Promise<void>[]} */
  const storing = [];
  /** @type {unknown[]} */
  const failures = [];
  const sendInTurn = async () => {
    while (!failures.length && !signal.aborted) {
      const file = remaining.pop();
      if (!file) return;
      const token = await tokenFor(file.blob, {
        signal,
        onProgress: (bytes) => {
          file.bytesSent = bytes;
        },
      });
      file.token = token;
      // Why a file did not arrive is not kept, since the next try may mend it.
      if (hasArrived(token))
        storing.push(arrivals.put({ key: file.key, owner: pageOwner(), token }).catch(console.warn));
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, () => sendInTurn().catch((error) => failures.push(error))));
  await Promise.all(storing);
  if (failures.length) throw failures[0];
}

/**
 * Returns a function that ends the message.
 * @param {Sending} sending
 */
function showSending(sending) {
  const { files, cancel } = sending;
  const size = files.reduce((sum, file) => sum + file.blob.size, 0);
  const progress = showProgress(toastButton(word("cancel"), () => cancel.abort()));
  const redraw = () => {
    const sent = files.reduce((sum, file) => sum + (file.token ? file.blob.size : file.bytesSent), 0);
    const done = files.filter((file) => file.token).length;
    const counts = { done, total: files.length, sent: megabytes(sent), size: megabytes(size) };
    const text = bulkWord("sending", counts);
    progress.update(sending.isOffline ? `${text}\n${bulkWord("offline")}` : text, sent / (size || 1));
  };
  redraw();
  const timer = setInterval(redraw, REDRAW_MS);
  const stopAsking = askBeforeLeaving();
  return () => {
    clearInterval(timer);
    stopAsking();
    progress.remove();
  };
}

/**
 * It does not pull a person away from the screen that they have moved to.
 * @param {string} plan
 * @param {string} chosenAt
 */
function openPlan(plan, chosenAt) {
  const open = () => attempt(() => goTo(plan));
  if (isAt(chosenAt)) open();
  else showLasting(bulkWord("ready"), "", [toastButton(word("open"), open)]);
}

/** @param {number} bytes */
function megabytes(bytes) {
  return (bytes / MEGABYTE).toFixed(1);
}
