// Calls to the server's Gradio events, and uploads.

export class Offline extends Error {}
export class Refused extends Error {}

// A weak signal stalls more often than it fails, so every request has its time.
async function post(path, seconds, options) {
  const signal = AbortSignal.timeout(Math.round(1000 * seconds));
  const response = await fetch(`/gradio_api/${path}`, { method: "POST", signal, ...options }).catch(() => null);
  if (response?.status === 401) location.reload();
  const body = await response?.json().catch(() => null);
  if (response?.ok && body) return body;
  // A proxy that has lost the server answers with a page of its own, not with our JSON.
  throw body?.error || response?.status === 413 ? new Refused(body?.error ?? response.statusText) : new Offline();
}

export async function call(name, fields, seconds = 30) {
  const body = JSON.stringify({ data: [fields.toString()] });
  const reply = await post(`run/${encodeURIComponent(name)}`, seconds, { body, headers: { "content-type": "application/json" } });
  return reply.data[0];
}

// Under a random name, so that two people who send one photo do not share a file.
export async function upload(file) {
  const body = new FormData();
  body.append("files", file, crypto.getRandomValues(new Uint32Array(4)).join("-"));
  return (await post("upload", 30 + file.size / 20000, { body }))[0];
}
