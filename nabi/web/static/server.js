// Calls to the server's Gradio events, and uploads.

export const PERSONAL_CACHE = "nabi-personal";
const USUAL_SECONDS = 30;
const SLOWEST_BYTES_PER_SECOND = 20000;
const LEFT_TO_FINISH_BYTES = 2 ** 20;
const OK = 200;
const SIGNED_OUT = 401;
const TOO_LARGE = 413;

export class Offline extends Error {}

export class Refused extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

// Who the screen was drawn for. The server refuses the page's requests once the browser is signed in as another.
export function pageOwner() {
  return document.querySelector("[data-owner]")?.dataset.owner ?? "";
}

// A weak signal stalls more often than it fails, so every request has a time limit.
async function post(path, seconds, options) {
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), 1000 * seconds);
  const headers = { ...options.headers, "x-nabi-owner": pageOwner() };
  const response = await fetch(path, { method: "POST", signal: limit.signal, ...options, headers }).catch(() => null);
  const body = await response?.json().catch(() => null);
  clearTimeout(timer);
  if (!response) throw new Offline();
  return answerIn(response, body);
}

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

// Returns the handler's reply. `fields` is a query string, or URLSearchParams.
export async function call(name, fields, seconds = USUAL_SECONDS) {
  const query = new URLSearchParams(fields);
  query.set("_zone", Intl.DateTimeFormat().resolvedOptions().timeZone ?? "");
  const answer = await post(`/gradio_api/run/${encodeURIComponent(name)}`, seconds, {
    body: JSON.stringify({ data: [query.toString()] }),
    headers: { "content-type": "application/json" },
  });
  return answer.data[0];
}

// Returns the file's token. Unlike fetch, this kind of request tells how many bytes have gone.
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

export function isTooLarge(error) {
  return error instanceof Refused && error.status === TOO_LARGE;
}

export function isSignedOut(error) {
  return error instanceof Refused && error.status === SIGNED_OUT;
}
