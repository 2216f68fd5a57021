// Calls to the server's Gradio events, and uploads.
import { pageOwner } from "./layout.js";

/**
 * A handler's answer. nabi/web/replies.py says what each field means, and sends null for one that is not set.
 * @typedef {object} Reply
 * @property {string} [html]
 * @property {string} [notice]
 * @property {string[]} [warnings]
 * @property {number} [undo]
 * @property {string} [go]
 * @property {boolean} [back]
 * @property {string} [error]
 * @property {string} [question]
 * @property {string} [version]
 * @property {{ plan?: string, lost?: string[], ended?: string[], wanted?: string[], stored?: number[] }} [facts]
 */

/** @typedef {{ signal?: AbortSignal, onProgress?: (bytes: number) => void }} UploadOptions */

export const PERSONAL_CACHE = "nabi-personal";
const USUAL_SECONDS = 30;
const SLOWEST_BYTES_PER_SECOND = 20000;
const LEFT_TO_FINISH_BYTES = 2 ** 20;
const OK = 200;
const NOT_FOUND = 404;
const SIGNED_OUT = 401;
const TOO_LARGE = 413;

export class Offline extends Error {}

export class Refused extends Error {
  /**
   * @param {string} message
   * @param {number} [status]
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * @template {{ error?: string }} Body
 * @param {Pick<Response, "ok" | "status" | "statusText">} response
 * @param {Body | null} body
 */
async function answerIn(response, body) {
  if (response.status === SIGNED_OUT) {
    await window.caches?.delete(PERSONAL_CACHE).catch(console.warn);
    location.reload();
  }
  if (response.ok && body) return body;
  if (body?.error) throw new Refused(body.error, response.status);
  if (response.status === TOO_LARGE) throw new Refused(`${TOO_LARGE} ${response.statusText}`, TOO_LARGE);
  // A proxy that has lost the server answers with a page of its own, not with our JSON.
  throw new Offline();
}

/**
 * @param {string} name
 * @param {string | string[][] | URLSearchParams} fields
 * @param {number} [seconds]
 * @returns {Promise<Reply>}
 */
export async function call(name, fields, seconds = USUAL_SECONDS) {
  const query = new URLSearchParams(fields);
  query.set("_zone", Intl.DateTimeFormat().resolvedOptions().timeZone ?? "");
  // A weak signal stalls more often than it fails, so every request has a time limit.
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), 1000 * seconds);
  const response = await fetch(`/gradio_api/run/${encodeURIComponent(name)}`, {
    method: "POST",
    signal: limit.signal,
    headers: { "content-type": "application/json", "x-nabi-owner": pageOwner() },
    body: JSON.stringify({ data: [query.toString()] }),
  }).catch(() => null);
  /** @type {{ data: Reply[], error?: string } | null} */
  const body = await response?.json().catch(() => null);
  clearTimeout(timer);
  if (!response) throw new Offline();
  return (await answerIn(response, body)).data[0];
}

/**
 * Returns the file's token. Unlike fetch, this kind of request tells how many bytes have gone.
 * @param {Blob} file
 * @param {UploadOptions} [options]
 * @returns {Promise<string>}
 */
export async function upload(file, { signal, onProgress } = {}) {
  const request = new XMLHttpRequest();
  const abort = () => request.abort();
  request.open("POST", "/upload");
  request.responseType = "json";
  request.timeout = 1000 * (USUAL_SECONDS + file.size / SLOWEST_BYTES_PER_SECOND);
  request.setRequestHeader("x-nabi-owner", pageOwner());
  request.upload.onprogress = ({ loaded }) => onProgress?.(loaded);
  // A file that has all but arrived is left to finish, since only its token can delete it.
  if (file.size > LEFT_TO_FINISH_BYTES) signal?.addEventListener("abort", abort);
  request.upload.onload = () => signal?.removeEventListener("abort", abort);
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(file);
  });
  signal?.removeEventListener("abort", abort);
  const { status, statusText, response } = request;
  if (!status) throw new Offline();
  return (await answerIn({ ok: status === OK, status, statusText }, response)).token;
}

/** @param {unknown} error */
export function isTooLarge(error) {
  return error instanceof Refused && error.status === TOO_LARGE;
}

/** @param {unknown} error */
export function isNotFound(error) {
  return error instanceof Refused && error.status === NOT_FOUND;
}

/** @param {unknown} error */
export function isSignedOut(error) {
  return error instanceof Refused && error.status === SIGNED_OUT;
}
