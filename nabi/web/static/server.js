// Calls to the server's Gradio events, and uploads.

export class Offline extends Error {}
export class Refused extends Error {}

async function post(path, options) {
  const response = await fetch(`/gradio_api/${path}`, { method: "POST", ...options }).catch(() => null);
  if (response?.status === 401) location.reload();
  const body = await response?.json().catch(() => null);
  if (response?.ok && body) return body;
  // A proxy that has lost the server answers with a page of its own, not with our JSON.
  throw body?.error || response?.status === 413 ? new Refused(body?.error ?? response.statusText) : new Offline();
}

export async function call(name, fields) {
  const body = JSON.stringify({ data: [fields.toString()] });
  const reply = await post(`run/${encodeURIComponent(name)}`, { body, headers: { "content-type": "application/json" } });
  return reply.data[0];
}

// Under a random name, so that two people who send one photo do not share a file.
export async function upload(file) {
  const body = new FormData();
  body.append("files", file, crypto.getRandomValues(new Uint32Array(4)).join("-"));
  return (await post("upload", { body }))[0];
}
