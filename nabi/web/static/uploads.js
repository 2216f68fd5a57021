// The files of an action. Each is { blob, name, time }, and gets a `token` once it has been dealt with.
import { isSignedOut, isTooLarge, Refused, upload } from "./server.js";
import { shrunk, tokenIfTooLarge } from "./shrinking.js";
import { hideBusy, showBusy, word } from "./toast.js";

const MEGABYTE = 2 ** 20;

// Photos shrink one at a time, which bounds the memory and keeps their actions in order.
let shrinking = Promise.resolve();

export function filesOf(input) {
  const justTaken = input.hasAttribute("capture");
  return [...input.files].map((blob) => ({
    blob,
    name: blob.webkitRelativePath || blob.name,
    time: justTaken ? Date.now() : blob.lastModified,
  }));
}

export function shrinkAll(files) {
  shrinking = shrinking.then(() => shrinkEach(files));
  return shrinking;
}

async function shrinkEach(files) {
  // Until they are part of an action, nothing else knows of these photos.
  const warn = (event) => event.preventDefault();
  window.addEventListener("beforeunload", warn);
  showBusy(word("working"));
  const small = [];
  for (const file of files) {
    small.push({ ...file, blob: await shrunk(file.blob), token: tokenIfTooLarge(file.blob) });
  }
  hideBusy();
  window.removeEventListener("beforeunload", warn);
  return small;
}

// A retry goes on from the first file that has no token.
export async function uploadRemaining(files) {
  for (const [index, file] of files.entries()) {
    if (file.token) continue;
    showBusy(files.length > 1 ? `${word("sending")} ${index + 1}/${files.length}` : word("sending"));
    file.token = await tokenFor(file.blob).catch(tokenOfRefusal);
  }
}

function tokenOfRefusal(error) {
  if (error instanceof Refused && !isSignedOut(error)) return `refused:${error.message}`;
  throw error;
}

// One file's fault stops no other. Its token then tells the cause, and the server names the file in its reply.
// A refusal that any file would get, as on a full disk, is thrown. `options` are those of `upload`.
export async function tokenFor(blob, options) {
  const largest = Number(document.querySelector("[data-largest-file]").dataset.largestFile);
  if (blob.size > largest) return `too-large:${largest / MEGABYTE}`;
  try {
    return await upload(blob, options);
  } catch (error) {
    if (isTooLarge(error)) return tokenOfRefusal(error);
    if (error instanceof Refused) throw error;
    // A file that was moved after it was chosen fails just as a lost signal does, but no retry would mend it.
    if (!await isReadable(blob)) return `refused:${word("unreadable")}`;
    throw error;
  }
}

function isReadable(blob) {
  return blob.slice(0, 1).arrayBuffer().then(() => true, () => false);
}

export function appendFiles(fields, files) {
  for (const file of files) {
    fields.append("file", file.token);
    fields.append("file_name", file.name);
    fields.append("file_time", file.time);
  }
}
