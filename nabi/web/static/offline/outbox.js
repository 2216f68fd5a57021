// Actions that outlive the page, in IndexedDB. An update of Nabi must still be able to send what an older one stored.
import { storedState } from "../actions/states.js";
import { Store } from "../core/database.js";
import { outboxTitles } from "../core/layout.js";

/** @import { Action } from "../actions/states.js" */
/** @import { ChosenFile } from "../core/uploads.js" */

/**
 * @typedef {{ name: string, type: string, lastModified: number, bytes: ArrayBuffer }} PackedBlob
 * @typedef {Omit<ChosenFile, "blob"> & { blob: PackedBlob }} PackedFile
 */

/** @type {Store<Omit<Action, "files"> & { files: PackedFile[] }>} */
const records = new Store("nabi-outbox", "actions", "strict");

// Browsers give no locks on plain HTTP, and without them two tabs could answer one question differently.
export const hasOutbox = "locks" in navigator;
let hasAskedToPersist = false;

/**
 * Only what is done in the street may be sent days later. layout.html lists those actions.
 * @param {string} name
 */
export function takes(name) {
  return hasOutbox && name in outboxTitles();
}

/**
 * Returns whether it is stored. A full disk or a private window may refuse.
 * @param {Action} action
 */
export async function store(action) {
  askToPersist();
  try {
    const files = await Promise.all(action.files.map(packed));
    await records.put({ ...action, files, drafts: [], reply: undefined, storing: undefined });
    return true;
  } catch {
    return false;
  }
}

// Without this, a browser that is short of space may clear the outbox. Firefox asks the person, so it is asked once.
function askToPersist() {
  if (!hasAskedToPersist) navigator.storage?.persist?.().catch(console.warn);
  hasAskedToPersist = true;
}

/**
 * The bytes are copied, since the camera's own file may be deleted. A token is left out, since its upload expires.
 * @param {ChosenFile} file
 * @returns {Promise<PackedFile>}
 */
async function packed({ blob, ...file }) {
  const { name, type, lastModified } = blob;
  return { ...file, token: undefined, blob: { name, type, lastModified, bytes: await blob.arrayBuffer() } };
}

/**
 * @param {PackedFile} file
 * @returns {ChosenFile}
 */
function unpacked({ blob, ...file }) {
  return { ...file, blob: new File([blob.bytes], blob.name, blob) };
}

/**
 * Those of the person who is signed in, oldest first.
 * @returns {Promise<Action[]>}
 */
export async function storedActions() {
  return (await records.own())
    .sort((one, other) => one.madeAt - other.madeAt)
    .map((action) => ({ ...action, files: action.files.map(unpacked), stored: true, state: storedState(action) }));
}

/** @param {string} key */
export function storedRecord(key) {
  return records.get(key);
}

/** @param {string} key */
export function unstore(key) {
  return records.remove([key]);
}

/**
 * No other tab works on that action meanwhile.
 * @param {string} key
 * @param {() => Promise<void>} work
 * @returns {Promise<void>}
 */
export function alone(key, work) {
  return navigator.locks.request(key, work);
}
