// A pen for web pages and WebViews. It captures ink, keeps it until the daemon has stored it, and reports who wrote it.
// pen.d.ts describes what is public, and docs/apps.md the messages on the socket.

const TICK = 500; // ms, as are all times here
const SILENCE = 5000; // the daemon sends its status every 2 s
const CONNECT_WITHIN = 10_000;
const RESEND_AFTER = 7000; // the daemon acknowledges at least every 5 s
const LONGEST_PAUSE = 4000; // between attempts to connect
const WINDOW = 200; // messages on their way at once
const FOLLOWED_SESSIONS = 16; // whose verdicts are reported
const MOST_POINTS = 20_000; // the protocol's limit for a stroke
const MOST_STROKES = 10_000; // and for a message
const REFUSALS = [4400, 4401, 4403]; // codes with which the daemon closes the socket
const BAD_TOKEN = 4401;

const STYLUS_NEARBY = 20_000; // for this long after a stylus was seen, every touch is taken for a palm
const WIDEST_FINGER = 60; // px
const ERASER = 32; // in PointerEvent.buttons

const randomName = () => crypto.getRandomValues(new Uint32Array(1))[0].toString(16).padStart(8, "0");

/** Runs `work` on Web Storage, which throws where a WebView or a privacy setting has turned it off. */
function ifAllowed(work) {
  try {
    return work();
  } catch {
    return null;
  }
}

/** A random name for this browser, by which the daemon tells two devices that write as one pen apart. */
export const device = ifAllowed(() => (window.localStorage["wid-stream device"] ??= randomName())) ?? randomName();

export class Pen extends EventTarget {
  state = "connecting";
  reason = "";
  verdict = null;
  session;
  strokes = 0;

  #url;
  #token;
  #secret = null;
  #spool;
  #queue = []; // messages that are not acknowledged, oldest first
  #sent = 0; // how many of them have gone out on this socket
  #flushes = new Set();
  #reported = new Map(); // the ids of verdicts, by session
  #bottom = 0; // of this session's ink
  #socket = null;
  #ready = false;
  #failures = 0;
  #due = Infinity; // when to connect or, with a socket, when to give it up
  #progressed = 0;
  #clockOffset = 0; // a tablet's own clock may be hours off
  #life = new AbortController();
  #sheets = new Set();

  constructor({ url, id, token }) {
    super();
    if (!/^[\w:-]{1,64}$/.test(id ?? "")) throw new TypeError("a pen's id is 1 to 64 of A-Z a-z 0-9 _ : -");
    if (!url || !token) throw new TypeError("a pen needs the daemon's url, and a token or a function that gets one");
    this.id = id;
    this.#url = `${new URL(url).href.replace(/^http/, "ws").replace(/\/$/, "")}/api/pen`;
    this.#token = typeof token === "function" ? token : () => token;
    this.#spool = new Spool(`${id} ${this.#url}`, (error) =>
      this.#emit("problem", { error: "not_kept", detail: `waiting strokes will not outlive this page (${error})` }),
    );
    this.#resume();
    const { signal } = this.#life;
    globalThis.addEventListener?.("pagehide", () => this.#suspend(), { signal });
    globalThis.addEventListener?.("pageshow", (event) => event.persisted && this.#resume(), { signal });
    const timer = setInterval(() => this.#tick(), TICK);
    signal.addEventListener("abort", () => clearInterval(timer));
  }

  get waiting() {
    return this.#queue.filter((message) => !message.end).length;
  }

  attach(element, options) {
    let top = null;
    const sheet = new Sheet(element, options, (stroke) => {
      // Each sheet is sent as lying below the last, so that stored ink is not written over itself.
      if (top === null || sheet.strokes.length === 1) top = Math.ceil(this.#bottom);
      this.write({ ...stroke, y: stroke.y.map((y) => rounded(y + top)) });
    });
    this.#sheets.add(sheet);
    return sheet;
  }

  write(stroke, at = Date.now()) {
    if (this.state === "closed") throw new Error("this pen is closed");
    const copy = checkedCopy(stroke);
    this.#bottom = copy.y.reduce((lowest, y) => Math.max(lowest, y), this.#bottom);
    this.#enqueue({ session: this.session, seq: this.strokes++, strokes: [copy], at: Number(at) });
  }

  end() {
    if (!this.strokes) return;
    const last = { session: this.session, seq: this.strokes, strokes: [], end: true, at: Date.now() };
    this.#beginSession();
    this.#enqueue(last);
  }

  flush(timeout = Infinity) {
    return new Promise((resolve) => {
      this.#flushes.add({ resolve, due: performance.now() + timeout });
      this.#askForAck();
      this.#settleFlushes();
    });
  }

  close() {
    if (this.state === "closed") return;
    this.#suspend();
    for (const sheet of this.#sheets) sheet.detach();
    this.#life.abort();
    this.#setState("closed");
    this.#settleFlushes();
  }

  #beginSession(session = `${device}.${Date.now().toString(36)}${randomName()}`, strokes = 0, bottom = 0) {
    [this.session, this.strokes, this.#bottom] = [session, strokes, bottom];
    this.#follow(session);
  }

  #follow(session) {
    if (!this.#reported.has(session)) this.#reported.set(session, new Set());
    const older = [...this.#reported.keys()].filter((each) => each !== this.session);
    if (older.length >= FOLLOWED_SESSIONS) this.#reported.delete(older[0]);
  }

  /** Leaves the session to this tab's next page. It is in storage only meanwhile, so a copied tab cannot share it. */
  #suspend() {
    for (const sheet of this.#sheets) sheet.finishStroke();
    const { session, strokes } = this;
    const left = { session, strokes, bottom: this.#bottom, unsaved: [...this.#spool.unsaved] };
    ifAllowed(() => sessionStorage.setItem(this.#spool.name, JSON.stringify(left)));
    this.#dropSocket();
    this.#due = Infinity;
  }

  async #resume() {
    const left = ifAllowed(() => JSON.parse(sessionStorage.getItem(this.#spool.name)));
    ifAllowed(() => sessionStorage.removeItem(this.#spool.name));
    this.#beginSession(left?.session, left?.strokes, left?.bottom);
    const unsaved = left?.unsaved ?? [];
    for (const message of unsaved) this.#spool.add(message);
    const all = [...(await this.#spool.read()), ...unsaved, ...this.#queue];
    if (this.state === "closed") return;
    this.#queue = [...new Map(all.map((message) => [`${message.session} ${message.seq}`, message])).values()];
    for (const { session } of this.#queue) this.#follow(session);
    this.#emit("state");
    this.#connect();
  }

  #enqueue(message) {
    if (!this.#queue.length) this.#progressed = performance.now();
    this.#queue.push(message);
    this.#spool.add(message);
    this.#sendMore();
    this.#emit("state");
  }

  #send(message) {
    this.#socket.send(JSON.stringify({ ink: { ...message, at: message.at + this.#clockOffset } }));
  }

  #sendMore() {
    const stop = Math.min(this.#queue.length, WINDOW);
    if (!this.#ready || this.#sent >= stop) return;
    while (this.#sent < stop) this.#send(this.#queue[this.#sent++]);
    if (this.#flushes.size) this.#askForAck();
  }

  #sendAgain() {
    [this.#sent, this.#progressed] = [0, performance.now()];
    this.#sendMore();
  }

  /** Acks are gathered for a few seconds, but a repeat draws one at once. */
  #askForAck() {
    if (this.#ready && this.#sent) this.#send(this.#queue[this.#sent - 1]);
  }

  #settleFlushes() {
    const stored = this.#spool.loaded && !this.#queue.length;
    for (const flush of this.#flushes) {
      if (!stored && this.state !== "closed" && performance.now() < flush.due) continue;
      this.#flushes.delete(flush);
      flush.resolve(stored);
    }
  }

  #tick() {
    const now = performance.now();
    this.#settleFlushes();
    if (now >= this.#due) {
      if (this.#socket) this.#retry("offline", "the daemon does not answer");
      else this.#connect();
    } else if (this.#ready && this.#queue.length && now - this.#progressed > RESEND_AFTER) {
      if (this.state === "online") this.#setState("offline", "the daemon is not storing the ink");
      if (!this.#socket?.bufferedAmount) this.#sendAgain();
    }
  }

  async #connect() {
    this.#due = Infinity;
    try {
      this.#secret ??= await within(CONNECT_WITHIN, this.#token());
    } catch (error) {
      return this.#retry("offline", `no token could be had (${error})`);
    }
    if (this.state === "closed" || this.#socket) return;
    try {
      this.#socket = new WebSocket(this.#url);
    } catch (error) {
      return this.#retry("refused", error.message); // as for http:// from a page on https://
    }
    const socket = this.#socket;
    this.#due = performance.now() + CONNECT_WITHIN;
    socket.onopen = () =>
      socket.send(JSON.stringify({ pen: this.id, token: this.#secret, device, sessions: [...this.#reported.keys()] }));
    socket.onmessage = ({ data }) => this.#hear(JSON.parse(data));
    socket.onclose = ({ code, reason }) => {
      const refused = REFUSALS.includes(code);
      if (refused) this.#secret = null;
      if (code === BAD_TOKEN && this.#ready) {
        this.#dropSocket(); // the token has run out, which is routine
        this.#connect();
      } else this.#retry(refused ? "refused" : "offline", reason || "the daemon cannot be reached");
    };
  }

  #dropSocket() {
    const socket = this.#socket;
    [this.#socket, this.#ready] = [null, false];
    if (!socket) return;
    socket.onopen = socket.onmessage = socket.onclose = null;
    // The reason tells an enrollment whether some of its ink is still here.
    socket.close(1000, this.#queue.length ? "waiting" : "stored");
  }

  #retry(state, reason) {
    if (this.state === "closed") return;
    this.#dropSocket();
    const pause = Math.min(TICK * 2 ** this.#failures++, LONGEST_PAUSE);
    this.#due = performance.now() + pause * (0.5 + Math.random() / 2); // so that a class does not return all at once
    this.#setState(state, reason);
  }

  #hear({ status, ack, verdict, error, flush }) {
    this.#due = performance.now() + SILENCE;
    if (status) this.#hearStatus(status);
    if (ack) this.#hearAck(ack);
    if (error) this.#hearError(error);
    if (verdict) this.#hearVerdict(verdict);
    if (flush) {
      const socket = this.#socket;
      for (const sheet of this.#sheets) sheet.finishStroke();
      this.flush().then((stored) => stored && socket === this.#socket && socket.send('{"flushed": true}'));
    }
  }

  #hearStatus({ now, trouble }) {
    const wasReady = this.#ready;
    [this.#ready, this.#failures, this.#clockOffset] = [!trouble, 0, now - Date.now()];
    if (trouble) return this.#setState("offline", trouble);
    if (wasReady) return;
    this.#sendAgain();
    this.#setState("online");
  }

  #hearAck({ session, next, ended }) {
    const isStored = (message) => message.session === session && (message.end ? ended : message.seq < next);
    const stored = this.#queue.filter(isStored);
    this.#sent -= this.#queue.slice(0, this.#sent).filter(isStored).length;
    this.#queue = this.#queue.filter((message) => !isStored(message));
    const oldest = this.#queue.find((message) => message.session === session);
    if (oldest?.seq > next && this.#ready) this.#passOver(oldest, next);
    if (!stored.length) return;
    this.#spool.remove(stored);
    this.#progressed = performance.now();
    this.#sendMore();
    this.#settleFlushes();
    if (this.#ready) [this.state, this.reason] = ["online", ""];
    this.#emit("state");
  }

  /** The daemon awaits strokes that are no longer here, as after it was restored from a backup. Blanks end the wait. */
  #passOver({ session, seq, at }, next) {
    const strokes = Array(Math.min(seq - next, MOST_STROKES)).fill({ x: [], y: [] });
    this.#send({ session, seq: next, strokes, at });
    const detail = "the daemon lacks these strokes, and the pen no longer has them";
    this.#emit("problem", { error: "lost", detail, session, strokes: [next, seq] });
  }

  #hearError(problem) {
    const { error, session } = problem;
    if (error === "conflict" || error === "session_ended") this.#renumber(session);
    this.#emit("problem", problem);
  }

  /** Moves a session's waiting strokes into a new one. */
  #renumber(session) {
    const refused = this.#queue.filter((message) => message.session === session);
    if (!refused.length) return;
    this.#queue = this.#queue.filter((message) => message.session !== session);
    this.#sent = 0;
    if (session !== this.session) this.end();
    this.#beginSession();
    for (const { strokes, at, end } of refused) end ? this.end() : this.write(strokes[0], at);
    this.#spool.remove(refused);
  }

  #hearVerdict(verdict) {
    const reported = this.#reported.get(verdict.session);
    if (!reported || reported.has(verdict.id)) return;
    reported.add(verdict.id);
    this.verdict = verdict;
    this.#emit("verdict", verdict);
  }

  #setState(state, reason = "") {
    if (state === this.state && reason === this.reason) return;
    [this.state, this.reason] = [state, reason];
    this.#emit("state");
  }

  #emit(type, detail = { state: this.state, reason: this.reason, waiting: this.waiting }) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }
}

/** One pen's unacknowledged messages in IndexedDB. Any tab may send them, since repeats change nothing. */
class Spool {
  static #database = null;
  unsaved = new Set();
  loaded = false;
  #failing = false;

  constructor(name, onFault) {
    this.name = `wid-stream ${name}`;
    this.onFault = onFault;
  }

  async read() {
    const own = () => IDBKeyRange.bound([this.name], [this.name, []]);
    const request = await this.#transact("readonly", (store) => store.getAll(own()));
    this.loaded = true;
    return request?.result ?? [];
  }

  async add(message) {
    this.unsaved.add(message);
    const request = await this.#transact("readwrite", (store) => store.put(message, this.#key(message)));
    if (request) this.unsaved.delete(message);
  }

  remove(messages) {
    for (const message of messages) this.unsaved.delete(message);
    this.#transact("readwrite", (store) => messages.forEach((message) => store.delete(this.#key(message))));
  }

  #key({ session, seq }) {
    return [this.name, session, seq];
  }

  /** What `work` returns, once it is committed; or null, and the pen carries on from memory. */
  async #transact(mode, work) {
    try {
      const transaction = (await (Spool.#database ??= Spool.#open())).transaction("messages", mode);
      const result = work(transaction.objectStore("messages"));
      await new Promise((resolve, reject) => {
        transaction.oncomplete = resolve;
        transaction.onabort = () => reject(transaction.error);
      });
      this.#failing = false;
      return result;
    } catch (error) {
      Spool.#database = null; // a phone may close it while the app is in the background
      if (!this.#failing) this.onFault(error);
      this.#failing = true;
      return null;
    }
  }

  static #open() {
    const opening = new Promise((resolve, reject) => {
      const request = indexedDB.open("wid-stream", 1);
      request.onupgradeneeded = () => request.result.createObjectStore("messages");
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });
    return within(CONNECT_WITHIN, opening);
  }
}

/** An element that is written on. It turns Pointer Events into strokes and, if it is a canvas, draws them. */
class Sheet extends EventTarget {
  strokes = [];
  #element;
  #colour;
  #onStroke;
  #active = null;
  #stylusSeen = -Infinity;
  #attached = new AbortController();

  constructor(element, { draw = true, colour = "#1b2430" } = {}, onStroke) {
    super();
    [this.#element, this.#colour, this.#onStroke] = [element, colour, onStroke];
    this.context = (draw && element.getContext?.("2d")) || null;
    const on = (type, listener) =>
      element.addEventListener(type, listener, { signal: this.#attached.signal, passive: false });
    on("pointerdown", (event) => this.#down(event));
    on("pointermove", (event) => this.#move(event));
    on("pointerup", (event) => this.#up(event));
    on("pointercancel", (event) => this.#up(event));
    on("contextmenu", (event) => event.preventDefault());
    // Safari ignores touch-action for a stylus's second tap, and would select text or scroll.
    on("touchstart", (event) => event.preventDefault());
    const { touchAction } = element.style;
    element.style.touchAction = "none";
    this.#attached.signal.addEventListener("abort", () => (element.style.touchAction = touchAction));
  }

  clear() {
    this.finishStroke();
    this.strokes = [];
    this.redraw();
  }

  redraw() {
    if (!this.context) return;
    const { width, height, clientWidth, clientHeight } = this.#element;
    this.context.setTransform(width / clientWidth, 0, 0, height / clientHeight, 0, 0);
    this.context.clearRect(0, 0, clientWidth, clientHeight);
    for (const stroke of this.strokes) this.#draw(stroke, 0);
    if (this.#active) this.#draw(this.#active.stroke, 0);
    this.#emit("redraw");
  }

  detach() {
    this.finishStroke();
    this.#attached.abort();
  }

  finishStroke() {
    if (!this.#active) return;
    const { stroke, pointerType } = this.#active;
    this.#active = null;
    this.strokes.push(stroke);
    this.#onStroke(stroke);
    this.#emit("stroke", { stroke, pointerType });
  }

  #discardStroke() {
    this.#active = null;
    this.redraw();
  }

  #isPalm(event) {
    const wide = Math.max(event.width, event.height) > WIDEST_FINGER;
    return event.pointerType === "touch" && (wide || event.timeStamp - this.#stylusSeen < STYLUS_NEARBY);
  }

  /** A palm often lands before the stylus does, so its stroke is dropped once the stylus shows up. */
  #noteStylus(event) {
    if (event.pointerType !== "pen") return;
    this.#stylusSeen = event.timeStamp;
    if (this.#active?.pointerType === "touch") this.#discardStroke();
  }

  #down(event) {
    this.#noteStylus(event);
    if (event.buttons & ERASER) return this.#emit("erase", event);
    if (this.#isPalm(event) || event.button > 0) return;
    if (this.#active && event.pointerType === "touch" && !event.isPrimary) return;
    this.finishStroke(); // its pointerup never came
    event.preventDefault();
    if (event.isTrusted) this.#element.setPointerCapture(event.pointerId);
    if (!this.strokes.length) this.redraw();
    this.#add(event, [event]);
  }

  #move(event) {
    this.#noteStylus(event);
    if (event.buttons & ERASER) {
      this.finishStroke();
      return this.#emit("erase", event);
    }
    if (this.#active?.pointerId !== event.pointerId) return;
    if (this.#isPalm(event)) return this.#discardStroke(); // a palm spreads as it settles
    const coalesced = event.getCoalescedEvents?.();
    this.#add(event, coalesced?.length ? coalesced : [event]);
  }

  #up(event) {
    if (this.#active?.pointerId !== event.pointerId) return;
    this.#noteStylus(event);
    // A touch that the system cancels is one that it took for a palm. A stylus's ink was really written.
    if (event.type === "pointercancel" && event.pointerType === "touch") this.#discardStroke();
    else this.finishStroke();
  }

  #add({ pointerId, pointerType }, samples) {
    for (const sample of samples) {
      if (this.#active?.stroke.x.length === MOST_POINTS) this.finishStroke();
      this.#active ??= this.#beginStroke(pointerId, pointerType);
      const { stroke, left, top } = this.#active;
      stroke.x.push(rounded(sample.clientX - left));
      stroke.y.push(rounded(sample.clientY - top));
      stroke.t.push(rounded(sample.timeStamp));
      stroke.p?.push(rounded(sample.pressure));
    }
    const { stroke } = this.#active;
    this.#draw(stroke, Math.max(stroke.x.length - samples.length - 1, 0));
  }

  /** The origin is fixed for the stroke, so that a shift of the layout cannot put a jump into it. */
  #beginStroke(pointerId, pointerType) {
    const { left, top } = this.#element.getBoundingClientRect();
    const { clientLeft, clientTop } = this.#element;
    // A mouse's or a finger's pressure is a constant that the browser makes up.
    const stroke = { x: [], y: [], t: [], ...(pointerType === "pen" && { p: [] }) };
    return { pointerId, pointerType, stroke, left: left + clientLeft, top: top + clientTop };
  }

  #draw({ x, y }, first) {
    if (!this.context) return;
    const look = { strokeStyle: this.#colour, lineWidth: 1.6, lineCap: "round", lineJoin: "round" };
    const context = Object.assign(this.context, look);
    context.beginPath();
    context.moveTo(x[first] - 0.01, y[first]); // so that a dot shows
    for (let index = first; index < x.length; index++) context.lineTo(x[index], y[index]);
    context.stroke();
  }

  #emit(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }
}

const rounded = (value) => Math.round(value * 100) / 100;

function checkedCopy({ x, y, t, p, letters }) {
  const count = x?.length;
  if (!(count > 0 && count <= MOST_POINTS)) throw new TypeError(`a stroke needs 1 to ${MOST_POINTS} points`);
  const copy = letters ? { letters: JSON.parse(JSON.stringify(letters)) } : {};
  for (const [name, values] of Object.entries({ x, y, ...(t && { t }), ...(p && { p }) })) {
    copy[name] = Array.from(values ?? []);
    if (copy[name].length !== count || !copy[name].every(Number.isFinite))
      throw new TypeError(`a stroke's ${name} must hold a finite number for each point`);
  }
  return copy;
}

function within(time, promise) {
  let timer;
  const late = new Promise((_, reject) => (timer = setTimeout(reject, time, new Error("no answer"))));
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}
