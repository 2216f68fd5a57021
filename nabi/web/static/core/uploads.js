// Sending the files that a person has chosen. A handler then gets a token for each.
import { largestFileBytes, word } from "./layout.js";
import { isSignedOut, isTooLarge, Refused, upload } from "./server.js";
import { showBusy } from "./toast.js";

/** @import { UploadOptions } from "./server.js" */

/**
 * @typedef {object} ChosenFile
 * @property {File} blob
 * @property {string} name with its folders, if a folder was chosen
 * @property {number} time when it was modified or taken, in milliseconds
 * @property {string} [token] once it has been dealt with: the upload's key, or why there is none
 */

export const MEGABYTE = 2 ** 20;

/**
 * @param {HTMLInputElement} input
 * @param {File[]} chosen
 * @returns {ChosenFile[]}
 */
export function filesOf(input, chosen) {
  const justTaken = input.hasAttribute("capture");
  return chosen.map((blob) => ({
    blob,
    name: blob.webkitRelativePath || blob.name,
    time: justTaken ? Date.now() : blob.lastModified,
  }));
}

/**
 * A retry goes on from the first file that has no token.
 * @param {ChosenFile[]} files
 */
export async function uploadRemaining(files) {
  for (const [index, file] of files.entries()) {
    if (file.token) continue;
    showBusy(files.length > 1 ? `${word("sending")} ${index + 1}/${files.length}` : word("sending"));
    file.token = await tokenFor(file.blob).catch(tokenOfRefusal);
  }
}

/** @param {number} limitBytes */
export function tooLargeToken(limitBytes) {
  return `too-large:${limitBytes / MEGABYTE}`;
}

/**
 * A token with a colon is no key, but tells why there is no file.
 * @param {string} token
 */
export function hasArrived(token) {
  return !token.includes(":");
}

/** @param {unknown} error */
function tokenOfRefusal(error) {
  if (error instanceof Refused && !isSignedOut(error)) return `refused:${error.message}`;
  throw error;
}

/**
 * One file's fault stops no other. Its token then tells the cause, and the server names the file in its reply.
 * A refusal that any file would get, as on a full disk, is thrown.
 * @param {Blob} blob
 * @param {UploadOptions} [options]
 */
export async function tokenFor(blob, options) {
  const largest = largestFileBytes();
  if (blob.size > largest) return tooLargeToken(largest);
  try {
    return await upload(blob, options);
  } catch (error) {
    if (isTooLarge(error)) return tokenOfRefusal(error);
    if (error instanceof Refused) throw error;
    // A file that was moved after it was chosen fails just as a lost signal does, but no retry would mend it.
    if (!(await isReadable(blob))) return `refused:${word("unreadable")}`;
    throw error;
  }
}

/** @param {Blob} blob */
function isReadable(blob) {
  return blob
    .slice(0, 1)
    .arrayBuffer()
    .then(
      () => true,
      () => false,
    );
}

/**
 * @param {URLSearchParams} fields
 * @param {ChosenFile[]} files
 */
export function appendFiles(fields, files) {
  for (const file of files) {
    fields.append("file", file.token ?? "");
    fields.append("file_name", file.name);
    fields.append("file_time", String(file.time));
  }
}
