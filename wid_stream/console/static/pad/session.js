// One session of the pad's pen. Like any pen, it numbers its strokes and resends what has not arrived.

import { api, pause } from "../api.js";

const BATCH = 10;
const RESEND_AFTER = 4000; // ms without progress
const PATIENCE = 20_000; // ms

export class Session {
  name = Array.from(crypto.getRandomValues(new Uint32Array(2)), (part) => part.toString(16).padStart(8, "0")).join("");
  ended = false;
  #written = [];
  #sent = 0;
  #arrived = 0;
  #progressed = 0;
  #sending = false;
  #clockOffset = 0; // a tablet's own clock may be hours off

  get strokes() {
    return this.#written.length;
  }

  get waiting() {
    return this.strokes - this.#arrived;
  }

  write(stroke) {
    if (!this.waiting) this.#progressed = performance.now();
    this.#written.push({ stroke, at: performance.now() });
    this.#send();
  }

  /** What the daemon lets this pad see. Asking also shows what has to be resent. */
  async state() {
    const state = await api("GET", "/pad", { query: { session: this.name } });
    this.#clockOffset = state.now - performance.now();
    if (state.next > this.#arrived) this.#progressed = performance.now();
    this.#arrived = state.next || this.#arrived; // 0 once the daemon has put an idle session away
    if (this.waiting && performance.now() - this.#progressed > RESEND_AFTER) {
      this.#sent = this.#arrived;
      this.#progressed = performance.now();
    }
    this.#send();
    return state;
  }

  async flush() {
    for (const due = performance.now() + PATIENCE; this.waiting; await pause(150)) {
      if (performance.now() > due)
        throw new Error("Some strokes have not reached the daemon yet. Try again in a moment.");
      await this.state();
    }
  }

  /** Draws the final verdict, after which the daemon deletes the ink. */
  async end() {
    if (this.ended || !this.strokes) return;
    await this.flush();
    const message = { session: this.name, seq: this.strokes, strokes: [], end: true };
    this.ended = true; // before it is sent, so that the next stroke begins another session
    await api("POST", "/pad/ink", { body: message });
  }

  async #send() {
    if (this.#sending) return;
    this.#sending = true;
    try {
      while (this.#sent < this.strokes) {
        const seq = this.#sent;
        const batch = this.#written.slice(seq, seq + BATCH);
        const at = this.#clockOffset ? batch.at(-1).at + this.#clockOffset : null;
        await api("POST", "/pad/ink", {
          body: { session: this.name, seq, strokes: batch.map((each) => each.stroke), at },
        });
        if (this.#sent === seq) this.#sent += batch.length;
      }
    } catch {
      // The strokes stay unsent, and the next call of `state` tries again.
    }
    this.#sending = false;
  }
}
