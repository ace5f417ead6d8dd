// Requests to the daemon. None waits for ever, and each tells `connection` how it went.

import { connection, fromDaemon, pause } from "./connection.js";
import { token } from "./token.js";

export { pause, token };

/** The ms allowed for a change, and for any request that has the daemon read ink. */
export const LONG = 600_000;
const BRIEF = 30_000;
const OVERDUE = 6000; // ms after which a page that refreshes itself says that it is behind
const FEED_SILENCE = 4000; // ms; a feed sends something every second

/** The daemon said no, and `message` says why. */
export class Refused extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** No answer came, so a change may or may not have been made. */
export class Unreachable extends Refused {
  constructor() {
    super(0, "The daemon cannot be reached.");
  }
}

async function send(method, path, { query, body, signal, secret = token.get() }) {
  const headers = { Authorization: `Bearer ${secret}` };
  if (body) headers["Content-Type"] = body instanceof Blob ? "application/octet-stream" : "application/json";
  if (body instanceof File) query = { filename: body.name, ...query };
  if (body && !(body instanceof Blob)) body = JSON.stringify(body);
  const pairs = Object.entries(query ?? {}).flatMap(([key, values]) => [values].flat().map((value) => [key, value]));
  const address = `/api${path}${query ? `?${new URLSearchParams(pairs)}` : ""}`;
  const response = await fetch(address, { method, headers, body, signal, cache: "no-store" });
  if (!fromDaemon(response)) throw new Unreachable();
  connection.heard();
  if (response.ok) return response;
  if (response.status === 401 && secret === token.get()) token.forget("Your token was revoked, or has expired.");
  const refusal = await response.json().catch(() => ({ detail: `The daemon answered ${response.status}.` }));
  throw new Refused(response.status, refusal.detail);
}

/** Runs `exchange(signal, giveUp)`. Any failure but a refusal or the caller's own abort becomes `Unreachable`. */
async function attempt(signal, exchange) {
  const own = new AbortController();
  const giveUp = () => own.abort();
  signal?.throwIfAborted();
  signal?.addEventListener("abort", giveUp, { signal: own.signal });
  try {
    return await exchange(own.signal, giveUp);
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof Refused && !(error instanceof Unreachable)) throw error;
    connection.failed();
    throw new Unreachable();
  } finally {
    giveUp();
  }
}

/**
 * One request, whose answer has arrived whole. `body` is a File or Blob to upload, or anything else to send as JSON.
 * It is given up after `patience` ms, or sooner if the daemon falls silent.
 */
export function request(method, path, { patience = method === "GET" ? BRIEF : LONG, ...options } = {}) {
  return attempt(options.signal, async (signal, giveUp) => {
    const timer = setTimeout(giveUp, patience);
    signal.addEventListener("abort", () => clearTimeout(timer));
    connection.watch(signal, giveUp);
    const response = await send(method, path, { ...options, signal });
    return new Response(response.status === 204 ? null : await response.arrayBuffer(), response);
  });
}

/** A request whose answer is JSON, or nothing. */
export async function api(method, path, options) {
  const response = await request(method, path, options);
  return response.status === 204 ? null : response.json();
}

/** The `body` and `query` that upload several files in one request: end to end, with their names and sizes. */
export async function together(files, query = {}) {
  // Read first, or a file that has been moved since it was chosen would look like a failure of the network.
  const body = new Blob(await Promise.all(files.map((file) => file.arrayBuffer())));
  return { body, query: { ...query, filename: files.map((each) => each.name), size: files.map((each) => each.size) } };
}

export function save(blob, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export async function download(path, name, query) {
  save(await (await request("GET", path, { query, patience: LONG })).blob(), name);
}

/** Tries `work` until the daemon answers. It must be safe to do twice. */
export async function persistently(work, signal) {
  for (; ; await pause(1000)) {
    signal?.throwIfAborted();
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
    }
  }
}

/**
 * Does `work` again and again until the page is left, resting `every` ms, or longer while the daemon is slow.
 * `onFault` gets an error whenever the page is behind, and null when it has caught up.
 */
export async function repeat(signal, every, work, onFault) {
  while (!signal.aborted) {
    const began = performance.now();
    const overdue = setTimeout(() => onFault(new Error("The daemon is slow to answer.")), OVERDUE);
    let rest = every;
    try {
      await work();
      onFault(null);
      rest = Math.max(every, Math.min(4 * (performance.now() - began), OVERDUE));
    } catch (error) {
      if (!signal.aborted) onFault(error);
    }
    clearTimeout(overdue);
    await pause(rest);
  }
}

/**
 * Follows server-sent events until the page is left, with fetch because EventSource cannot send a token.
 * `onEvent` is told whether an event is the first since connecting. `onFault` is as for `repeat`.
 */
export async function follow(path, signal, onEvent, onFault) {
  async function listen(own, giveUp) {
    let timer = setTimeout(giveUp, FEED_SILENCE);
    const { body } = await send("GET", path, { signal: own });
    const reader = body.pipeThrough(new TextDecoderStream()).getReader();
    let [unread, first] = ["", true];
    for (let chunk; !(chunk = await reader.read()).done;) {
      clearTimeout(timer);
      timer = setTimeout(giveUp, FEED_SILENCE);
      const parts = (unread + chunk.value).split("\n\n");
      unread = parts.pop();
      for (const part of parts) {
        // Called apart, so that a fault in a page is not taken for one of the connection.
        queueMicrotask(onEvent.bind(null, JSON.parse(part.slice("data: ".length)), first));
        onFault(null);
        first = false;
      }
    }
    throw new Unreachable();
  }
  for (; !signal.aborted; await pause(1000))
    await attempt(signal, listen).catch((error) => signal.aborted || onFault(error));
}
