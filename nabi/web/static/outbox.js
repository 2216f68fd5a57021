// Actions that outlive the page, in IndexedDB. An update of Nabi must still be able to send what an older one stored.
import { storeIn } from "./database.js";
import { pageOwner } from "./server.js";

const transact = storeIn("nabi-outbox", "actions", "strict");

// Browsers give no locks on plain HTTP, and without them two tabs could answer one question differently.
export const hasOutbox = "locks" in navigator;

// Returns whether it is stored. A full disk or a private window may refuse.
export async function store(action) {
  try {
    const files = await Promise.all(action.files.map(packed));
    const record = { ...action, files, drafts: [], reply: undefined, storing: undefined };
    await transact("readwrite", (actions) => actions.put(record));
    return true;
  } catch {
    return false;
  }
}

// The bytes are copied, since the camera's own file may be deleted. A token is left out, since its upload expires.
async function packed({ blob, ...file }) {
  const { name, type, lastModified } = blob;
  return { ...file, token: undefined, blob: { name, type, lastModified, bytes: await blob.arrayBuffer() } };
}

function unpacked({ blob, ...file }) {
  return { ...file, blob: new File([blob.bytes], blob.name, blob) };
}

// Those of the person who is signed in, oldest first.
export async function storedActions() {
  const all = await transact("readonly", (actions) => actions.getAll()).catch(() => []);
  return all
    .filter((action) => action.owner === pageOwner())
    .sort((one, other) => one.madeAt - other.madeAt)
    .map((action) => ({ ...action, files: action.files.map(unpacked), stored: true, waited: true }));
}

export function storedRecord(key) {
  return transact("readonly", (actions) => actions.get(key));
}

export function unstore(key) {
  return transact("readwrite", (actions) => actions.delete(key));
}

// No other tab works on that action meanwhile.
export function alone(key, work) {
  return navigator.locks.request(key, work);
}
