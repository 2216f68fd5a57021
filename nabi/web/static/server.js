// Calls to the server's Gradio events, and uploads.

export const PERSONAL_CACHE = "nabi-personal";
const USUAL_SECONDS = 30;
const SLOWEST_BYTES_PER_SECOND = 20000;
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

// Returns the file's token.
export async function upload(file) {
  const answer = await post("/upload", USUAL_SECONDS + file.size / SLOWEST_BYTES_PER_SECOND, { body: file });
  return answer.token;
}

export function isSignedOut(error) {
  return error instanceof Refused && error.status === SIGNED_OUT;
}
