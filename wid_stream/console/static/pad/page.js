// The Pad: enroll by copying prompts, then write anything and watch the verdict form.

import { api, pause, persistently } from "../api.js";
import { showEvidence } from "../pages/evidence.js";
import { nameField } from "../pages/naming.js";
import { promptToCopy } from "../pages/prompts.js";
import { reportEnrollment } from "../pages/writer.js";
import { ask, button, count, fill, h, heading, notice, refill, sentence, toast } from "../ui.js";
import { drawLetters } from "./letters.js";
import { CUT_SHORT, cutShort, enrollmentPanel, sittingPanel, STOPPED_IN_A_HALL, verdictPanel } from "./panel.js";
import { padPen } from "./pen.js";
import { pointerWarning, rememberEnrollment } from "./pointers.js";
import { PROMPTS } from "./prompts.js";

const BEAT = 350; // ms between looks at the daemon while ink is coming
const QUIET_BEAT = 2000;
const BUSY_FOR = 4000; // ms after the last stroke
const PATIENCE = 20_000; // ms for the pen to deliver what it holds
const MOST_READ = 2000; // strokes that the daemon will cut into letters at once
const PLACE = "wid-stream pad"; // in sessionStorage: where the writer was when the page was left

export const pad = (root, page) => new Pad(root, page).run();

class Pad {
  state = {};
  writers = null;
  hallPrompts = null;
  pointers = new Set();
  letters = [];
  lettersFrom = 0; // how many of the sheet's strokes have been cut into letters
  earlierCharacters = 0; // on this session's earlier sheets
  finished = false;
  delayed = 0; // strokes of this enrollment that were held up, until they are known to be in it
  leftOut = 0; // those that came after it had ended
  busyUntil = 0;
  fault = null;

  constructor(root, { me, signal }) {
    Object.assign(this, { me, signal, administrator: me.role === "administrator", pen: padPen(me) });
    const canvas = h("canvas", { role: "img", "aria-label": "Write here" });
    this.parts = { tools: h("div.tools"), task: h("div.task"), warning: h("div.warning", { role: "status" }) };
    this.parts.panel = h("aside.card", { tabIndex: 0, "aria-label": "Results" });
    const { tools, task, warning, panel } = this.parts;
    fill(root, heading("Pad", tools), h("div.card.paper", task, canvas, warning), panel);
    root.classList.add("pad");

    this.session = this.pen.session;
    this.sheet = this.pen.attach(canvas);
    this.sheet.addEventListener("stroke", ({ detail }) => this.onStroke(detail.pointerType));
    this.sheet.addEventListener("redraw", () => drawLetters(this.sheet.context, this.letters));
    const sizes = new ResizeObserver(() => {
      canvas.width = canvas.clientWidth * devicePixelRatio;
      canvas.height = canvas.clientHeight * devicePixelRatio;
      this.sheet.redraw();
    });
    sizes.observe(canvas);
    this.returnToPlace();

    const on = (target, type, listener) => target.addEventListener(type, listener, { signal });
    on(canvas, "pointerdown", () => this.finished && this.startAfresh());
    on(this.pen, "state", () => this.onPenState());
    on(this.pen, "verdict", () => this.draw());
    on(this.pen, "problem", ({ detail }) => toast(detail.detail, "bad"));
    on(window, "pagehide", () => this.keepPlace(this.sheet.strokes));
    on(window, "beforeunload", (event) => this.pen.waiting && this.pen.state !== "online" && event.preventDefault());
    signal.addEventListener("abort", () => {
      sizes.disconnect();
      this.sheet.detach();
      this.pen.end();
      this.keepPlace([]);
    });
  }

  /** The pad can be written on at once, whether or not the daemon answers. */
  async run() {
    this.draw();
    for (let looked = -Infinity; !this.signal.aborted; await pause(BEAT)) {
      const busy = performance.now() < this.busyUntil || this.pen.waiting;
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

  keepPlace(strokes) {
    const { session, prompt, enrollmentId } = this;
    sessionStorage.setItem(PLACE, JSON.stringify({ session, prompt, enrollmentId, strokes }));
  }

  returnToPlace() {
    const { session, prompt = 0, enrollmentId, strokes } = JSON.parse(sessionStorage.getItem(PLACE)) ?? {};
    sessionStorage.removeItem(PLACE);
    Object.assign(this, { prompt, enrollmentId });
    if (session === this.session) this.sheet.strokes.push(...strokes);
  }

  async look() {
    const { session, pen, signal } = this;
    const delivered = !pen.waiting;
    const state = await api("GET", "/pad", { query: { pen: pen.id, session }, signal });
    if (this.administrator) this.writers ??= await api("GET", "/writers", { signal });
    if (state.enrollment?.hall) this.hallPrompts ??= await api("GET", "/prompts", { signal });
    if (session !== this.session) return;
    this.state = state;
    if (state.in_sitting && !state.enrollment) return;
    // An administrator elsewhere may start or end an enrollment on this pen.
    const { enrollment } = state;
    if (enrollment?.id !== this.enrollmentId) {
      [this.enrollmentId, this.leftOut, this.delayed] = [enrollment?.id, enrollment ? 0 : this.delayed, 0];
      return this.startAfresh();
    }
    if (delivered && enrollment && !cutShort(enrollment)) this.delayed = 0;
    if (!state.in_sitting) await this.cutOutLetters();
  }

  async cutOutLetters() {
    const { strokes } = this.sheet;
    if (strokes.length <= this.lettersFrom || strokes.length > MOST_READ) return;
    const body = { strokes: strokes.map(({ x, y }) => ({ x, y })) };
    const letters = await api("POST", "/pad/letters", { query: { pen: this.pen.id }, body, signal: this.signal });
    if (strokes !== this.sheet.strokes) return;
    [this.letters, this.lettersFrom] = [letters, body.strokes.length];
    this.sheet.redraw();
  }

  onStroke(pointerType) {
    this.session = this.pen.session;
    this.pointers.add(pointerType);
    if (this.state.enrollment && !this.administrator) rememberEnrollment([pointerType]);
    this.busyUntil = performance.now() + BUSY_FOR;
    this.draw();
  }

  onPenState() {
    const { state, waiting } = this.pen;
    if (this.enrollmentId && state !== "online") this.delayed = Math.max(this.delayed, waiting);
    this.draw();
  }

  turnSheet(prompt = this.prompt) {
    this.earlierCharacters += this.letters.length;
    this.prompt = prompt % (this.state.enrollment?.hall ? this.hallPrompts : PROMPTS).length;
    [this.letters, this.lettersFrom] = [[], 0];
    this.sheet.clear();
    this.draw();
  }

  startAfresh() {
    this.sheet.finishStroke();
    this.pen.end();
    [this.session, this.finished] = [this.pen.session, false];
    this.pointers.clear();
    this.state = { ...this.state, verdict: null, candidates: this.administrator ? [] : null };
    [this.letters, this.earlierCharacters] = [[], 0];
    this.turnSheet(0);
  }

  finish() {
    this.pen.end();
    this.finished = true;
    this.busyUntil = performance.now() + BUSY_FOR;
    this.draw();
  }

  async deliver() {
    if (!(await this.pen.flush(PATIENCE)))
      throw new Error("Some strokes have not reached the daemon yet. Try again in a moment.");
  }

  enroll() {
    const [naming, chosen] = nameField(this.writers ?? []);
    const about = h(
      "p",
      "Copy a paragraph in your everyday hand. Your name and ink are stored until you are erased under Writers.",
    );
    ask("Enroll on this pad", [about, naming], "Start", async () => {
      this.startAfresh();
      await this.deliver();
      await api("PUT", `/enrollments/${this.pen.id}`, { body: { name: chosen().name } });
      await this.refresh();
    });
  }

  async save() {
    await this.deliver();
    // Taken now, since a refresh may find the enrollment gone before the answer comes.
    const [pointers, { enrollment }] = [[...this.pointers], this.state];
    const done = await api("POST", `/enrollments/${this.pen.id}/confirm`);
    rememberEnrollment(pointers);
    this.writers = null;
    if (enrollment && !cutShort(enrollment)) this.delayed = 0;
    await this.refresh();
    reportEnrollment(done);
  }

  discard() {
    const act = async () => {
      await api("DELETE", `/enrollments/${this.pen.id}`);
      this.delayed = 0;
      await this.refresh();
    };
    ask("Discard this enrollment?", h("p", "What was written for it is deleted."), "Discard", act, ".danger");
  }

  async refresh() {
    await persistently(() => this.look(), this.signal);
    this.draw();
  }

  /** The daemon's running count is ahead of the pen's verdicts, but it forgets a final one. */
  get verdict() {
    const told = this.pen.verdict?.session === this.session ? this.pen.verdict : null;
    return this.finished && told?.final ? told : (this.state.verdict ?? told);
  }

  tools() {
    const { administrator, pen, session, finished, verdict } = this;
    const nextSheet = button("Next sheet", () => this.turnSheet());
    if (this.state.enrollment?.hall) return [nextSheet, button("Next prompt", () => this.turnSheet(this.prompt + 1))];
    if (this.state.enrollment) {
      return [
        nextSheet,
        button("Next paragraph", () => this.turnSheet(this.prompt + 1)),
        administrator && [
          button("Discard", () => this.discard()),
          button("Save profile", () => this.save(), ".primary"),
        ],
      ];
    }
    const explain = () => showEvidence("GET", `/pens/${pen.id}/evidence`, { query: { session } });
    return [
      administrator && verdict?.characters > 0 && !verdict.final && !finished && button("Evidence", explain),
      pen.strokes > 0 && [nextSheet, button("Finish", () => this.finish())],
      finished && button("Start again", () => this.startAfresh()),
      administrator && button("Enroll", () => this.enroll(), ".primary"),
    ];
  }

  task() {
    const { prompt, hallPrompts, state } = this;
    if (!state.enrollment) return h("p.muted", "Write anything, in your everyday hand.");
    if (!state.enrollment.hall)
      return [h("h3", `Copy paragraph ${prompt + 1} of ${PROMPTS.length}`), h("p.prompt", PROMPTS[prompt])];
    const { instruction, text } = hallPrompts[prompt];
    return [h("h3", `${prompt + 1} of ${hallPrompts.length}. ${instruction}`), promptToCopy(text, "p.prompt")];
  }

  /** The most pressing thing to tell the writer, as a tone and a text. */
  warning() {
    const { pen, state } = this;
    if (pen.state === "offline" || pen.state === "refused") {
      const kept = pen.waiting ? `${count(pen.waiting, "stroke")} will be sent later.` : "You can go on writing.";
      return ["bad", `${sentence(pen.reason)}. ${kept}`];
    }
    if (this.fault) return ["bad", sentence(this.fault)];
    const stopped = state.enrollment && cutShort(state.enrollment);
    const late = stopped ? this.delayed : this.leftOut;
    if (late) {
      const cause = `The enrollment ended while this pad was cut off, so the profile may lack ${count(late, "stroke")}.`;
      return ["warn", `${cause} Enroll again under the same name to add to it.`];
    }
    if (stopped) return ["warn", state.enrollment.hall ? STOPPED_IN_A_HALL : CUT_SHORT];
    const mixed = !state.in_sitting && pointerWarning([...this.pointers], Boolean(state.enrollment));
    return mixed ? ["warn", mixed] : null;
  }

  draw() {
    const { state, me, parts, prompt, pen, verdict, finished } = this;
    const { enrollment } = state;
    const characters = Math.max(this.earlierCharacters + this.letters.length, enrollment?.characters ?? 0);
    const stage = [enrollment?.id, this.session, pen.strokes > 0, finished, verdict?.characters > 0, verdict?.final];
    refill(parts.tools, stage, () => this.tools());
    refill(parts.task, [enrollment?.id, prompt], () => this.task());
    const warning = this.warning();
    refill(parts.warning, warning, () => warning && notice(...warning));
    const shown = { verdict, candidates: state.candidates, finished, nobodyEnrolled: this.writers?.length === 0 };
    refill(parts.panel, [shown, enrollment, state.in_sitting, characters], () => [
      enrollment
        ? enrollmentPanel(enrollment, characters, me)
        : state.in_sitting
          ? sittingPanel()
          : verdictPanel(shown, me),
      h("small.pen", "Writing as the pen ", h("code", pen.id)),
    ]);
  }
}
