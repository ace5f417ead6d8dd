// Talks to the daemon. The token is kept per origin, port included, which a cookie would not be.

const KEY = "wid-stream token";

export const token = {
  get: () => localStorage.getItem(KEY),
  set: (secret) => localStorage.setItem(KEY, secret),
  forget() {
    localStorage.removeItem(KEY);
    location.reload();
  },
};

export class Refused extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** `body` is a File to upload, or anything else to send as JSON. */
export async function request(method, path, { query, body, signal } = {}) {
  const headers = { Authorization: `Bearer ${token.get()}` };
  if (body) headers["Content-Type"] = body instanceof File ? "application/octet-stream" : "application/json";
  if (body instanceof File) query = { ...query, filename: body.name };
  else if (body) body = JSON.stringify(body);
  let response;
  try {
    response = await fetch(`/api${path}${query ? `?${new URLSearchParams(query)}` : ""}`, {
      method,
      headers,
      body,
      signal,
    });
  } catch (error) {
    throw signal?.aborted ? error : new Refused(0, "The daemon cannot be reached.");
  }
  if (response.status === 401) token.forget();
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({ detail: `The daemon answered ${response.status}.` }));
  throw new Refused(response.status, refusal.detail);
}

export async function api(method, path, options) {
  const response = await request(method, path, options);
  return response.status === 204 ? null : response.json();
}

export function save(blob, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export async function download(path, name, query) {
  save(await (await request("GET", path, { query })).blob(), name);
}

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Does `work` again and again until the page is left. It rests `restFactor` times as long as the work took. */
export async function repeat(signal, every, work, onFault, restFactor = 4) {
  while (!signal.aborted) {
    const began = performance.now();
    try {
      await work();
      onFault(null);
    } catch (error) {
      if (!signal.aborted) onFault(error);
    }
    await pause(Math.min(Math.max(every, restFactor * (performance.now() - began)), 15_000));
  }
}

/** Server-sent events, read with fetch because EventSource cannot send a token. */
export async function* events(path, signal) {
  const reader = (await request("GET", path, { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let chunk; !(chunk = await reader.read()).done;) {
    const parts = (unread + chunk.value).split("\n\n");
    unread = parts.pop();
    for (const part of parts) yield JSON.parse(part.slice("data: ".length));
  }
}
