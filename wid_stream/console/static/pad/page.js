// The Pad: enroll by copying prompts, then write anything and watch the verdict form.

import { api, pause } from "../api.js";
import { showEvidence } from "../pages/evidence.js";
import { reportEnrollment } from "../pages/writer.js";
import { ask, button, count, field, fill, h, heading, notice, refill, sentence, suggesting } from "../ui.js";
import { CUT_SHORT, cutShort, enrollmentPanel, sittingPanel, verdictPanel } from "./panel.js";
import { pointerWarning, rememberEnrollment } from "./pointers.js";
import { PROMPTS } from "./prompts.js";
import { Session } from "./session.js";
import { Sheet } from "./sheet.js";

const BEAT = 350; // ms between looks at the daemon while ink is coming
const QUIET_BEAT = 2000;
const BUSY_FOR = 4000; // ms after the last stroke
const MOST_READ = 2000; // strokes that the daemon will cut into letters at once

export const pad = (root, page) => new Pad(root, page).run();

class Pad {
  session = new Session();
  state = {};
  writers = [];
  pointers = new Set();
  prompt = 0;
  earlierCharacters = 0; // on this session's earlier sheets
  top = 0; // of this sheet: each is sent as lying below the last, so that stored ink is not written over itself
  lettersFrom = 0; // how many of the sheet's strokes have been cut into letters
  busyUntil = 0;
  fault = null;

  constructor(root, { me, signal }) {
    Object.assign(this, { me, signal, administrator: me.role === "administrator" });
    const canvas = h("canvas", { "aria-label": "Write here" });
    this.sheet = new Sheet(canvas, (stroke, type) => this.write(stroke, type), signal);
    this.parts = { tools: h("div.tools"), task: h("div.task"), warning: h("div.warning"), panel: h("aside.card") };
    const { tools, task, warning, panel } = this.parts;
    fill(root, heading("Pad", tools), h("div.pad", h("div.card.paper", task, canvas, warning), panel));
    root.classList.add("fixed");
    signal.addEventListener("abort", () => this.session.end().catch(() => {}));
    addEventListener("beforeunload", (event) => this.session.waiting && event.preventDefault(), { signal });
  }

  async run() {
    await this.listWriters();
    for (let looked = -Infinity; !this.signal.aborted; await pause(BEAT)) {
      const busy = performance.now() < this.busyUntil || this.session.waiting;
      if ((busy && !this.state.in_sitting) || performance.now() - looked > QUIET_BEAT) {
        looked = performance.now();
        this.fault = await this.look().then(
          () => null,
          (error) => error.message,
        );
        this.draw();
      }
    }
  }

  async listWriters() {
    if (this.administrator) this.writers = await api("GET", "/writers");
  }

  async look() {
    const { session, sheet } = this;
    const state = await session.state();
    if (session !== this.session) return;
    // An administrator elsewhere may start or end an enrollment on this pen.
    const switched = state.enrollment?.id !== this.state.enrollment?.id && !state.in_sitting;
    this.state = state;
    if (switched) return this.startAfresh();
    const { strokes } = sheet;
    if (strokes.length > this.lettersFrom && strokes.length <= MOST_READ && !state.in_sitting) {
      const sent = strokes.map(({ x, y }) => ({ x, y }));
      const letters = await api("POST", "/pad/letters", { body: { strokes: sent } });
      if (strokes !== sheet.strokes) return;
      [sheet.letters, this.lettersFrom] = [letters, sent.length];
      sheet.redraw();
    }
  }

  write(stroke, type) {
    if (this.session.ended) this.startAfresh();
    this.sheet.strokes.push(stroke);
    if (this.sheet.strokes.length === 1) this.sheet.redraw();
    this.session.write({ ...stroke, y: stroke.y.map((each) => each + this.top) });
    this.pointers.add(type);
    if (this.state.enrollment && !this.administrator) rememberEnrollment([type]);
    this.busyUntil = performance.now() + BUSY_FOR;
  }

  turnSheet(prompt = this.prompt) {
    this.earlierCharacters += this.sheet.letters.length;
    this.top += this.sheet.canvas.clientHeight;
    this.prompt = prompt % PROMPTS.length;
    this.lettersFrom = 0;
    this.sheet.clear();
    this.draw();
  }

  startAfresh() {
    this.session.end().catch(() => {}); // failing that, it goes idle
    this.session = new Session();
    this.pointers.clear();
    this.state = { ...this.state, verdict: null, candidates: this.administrator ? [] : null };
    this.turnSheet(0);
    this.top = this.earlierCharacters = 0;
    this.draw();
  }

  async finish() {
    await this.session.end();
    this.busyUntil = performance.now() + BUSY_FOR;
  }

  enroll() {
    const names = suggesting(
      "writer",
      this.writers.map((each) => each.name),
      { maxLength: 200 },
    );
    const about = h(
      "p",
      "Copy a paragraph in your everyday hand. Your name and ink are stored until you are erased under Writers.",
    );
    ask(
      "Enroll on this pad",
      [about, field("Name", names, "A name that is already enrolled gets another sample.")],
      "Start",
      async (form) => {
        await this.session.end();
        await api("PUT", `/enrollments/${this.state.pen}`, { body: { name: form.writer.value } });
        await this.settle();
      },
    );
  }

  async save() {
    await this.session.flush();
    await pause(BEAT); // what has arrived is in the journal a moment later
    const pointers = [...this.pointers];
    const done = await api("POST", `/enrollments/${this.state.pen}/confirm`);
    rememberEnrollment(pointers);
    await this.listWriters();
    await this.settle();
    reportEnrollment(done);
  }

  discard() {
    const act = () => api("DELETE", `/enrollments/${this.state.pen}`).then(() => this.settle());
    ask("Discard this enrollment?", h("p", "What was written for it is deleted."), "Discard", act, ".danger");
  }

  async settle() {
    await this.look();
    this.draw();
  }

  tools() {
    const { enrollment, verdict, pen } = this.state;
    const { administrator, session } = this;
    if (enrollment) {
      return [
        button("Next sheet", () => this.turnSheet()),
        button("Next paragraph", () => this.turnSheet(this.prompt + 1)),
        administrator && [
          button("Discard", () => this.discard()),
          button("Save profile", () => this.save(), ".primary"),
        ],
      ];
    }
    const explain = () => showEvidence("GET", `/pens/${pen}/evidence`, { query: { session: session.name } });
    return [
      administrator && verdict?.characters > 0 && !verdict.final && button("Evidence", explain),
      session.strokes > 0 &&
        !session.ended && [button("Next sheet", () => this.turnSheet()), button("Finish", () => this.finish())],
      session.ended && button("Start again", () => this.startAfresh()),
      administrator && button("Enroll", () => this.enroll(), ".primary"),
    ];
  }

  draw() {
    const { state, session, me, parts, prompt } = this;
    const { enrollment, verdict } = state;
    const characters = Math.max(this.earlierCharacters + this.sheet.letters.length, enrollment?.characters ?? 0);
    const stage = [
      Boolean(enrollment),
      session.name,
      session.strokes > 0,
      session.ended,
      verdict?.characters > 0,
      verdict?.final,
    ];
    refill(parts.tools, stage, () => this.tools());
    refill(parts.task, [Boolean(enrollment), prompt], () =>
      enrollment
        ? [h("h3", `Copy paragraph ${prompt + 1} of ${PROMPTS.length}`), h("p.prompt", PROMPTS[prompt])]
        : h("p.muted", "Write anything, in your everyday hand."),
    );
    const trouble =
      this.fault && `${sentence(this.fault)} ${count(session.waiting, "stroke")} will be sent when it is back.`;
    const warning =
      enrollment && cutShort(enrollment)
        ? CUT_SHORT
        : !state.in_sitting && pointerWarning([...this.pointers], Boolean(enrollment));
    refill(parts.warning, [trouble, warning], () =>
      trouble ? notice("bad", trouble) : warning && notice("warn", warning),
    );
    refill(parts.panel, [{ ...state, now: 0, next: 0 }, characters, this.writers.length], () => [
      state.in_sitting
        ? sittingPanel()
        : enrollment
          ? enrollmentPanel(enrollment, characters, me)
          : verdictPanel(state, me, this.writers.length > 0),
      h("small.pen", "Writing as the pen ", h("code", state.pen)),
    ]);
  }
}
