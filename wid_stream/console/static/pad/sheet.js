// The writing surface: turns pointer events into strokes, and draws them and their letters.

const INK = "#1b2430";
const LETTER_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#8f4fa8"];
const STYLUS_NEARBY = 20_000; // ms for which, after a stylus was seen, every touch is taken for a palm
const WIDEST_FINGER = 60; // px
const MOST_POINTS = 20_000; // the protocol's limit for a stroke
const ERASER = 32; // in PointerEvent.buttons

export class Sheet {
  strokes = [];
  letters = [];
  #active = null;
  #stylusSeen = -Infinity;

  /** `onStroke(stroke, pointerType)` is called at each pen-up. */
  constructor(canvas, onStroke, signal) {
    this.canvas = canvas;
    this.context = canvas.getContext("2d");
    this.onStroke = onStroke;
    canvas.onpointerdown = (event) => this.#down(event);
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => this.#up(event);
    canvas.oncontextmenu = (event) => event.preventDefault();
    // Safari ignores touch-action for a stylus's second tap, and would select text or scroll.
    canvas.addEventListener("touchstart", (event) => event.preventDefault(), { passive: false });
    const sizes = new ResizeObserver(() => this.redraw());
    sizes.observe(canvas);
    signal.addEventListener("abort", () => sizes.disconnect());
  }

  clear() {
    this.strokes = [];
    this.letters = [];
    this.redraw();
  }

  redraw() {
    const { canvas, context } = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(context, { lineCap: "round", lineJoin: "round", font: "600 11px system-ui", textAlign: "center" });
    for (const { x, y } of [...this.strokes, ...(this.#active ? [this.#active.stroke] : [])]) {
      this.#line(
        x.map((each, index) => [each, y[index]]),
        INK,
        1.6,
      );
    }
    this.letters.forEach(({ symbol, paths }, index) => {
      const colour = (context.fillStyle = LETTER_COLOURS[index % LETTER_COLOURS.length]);
      const points = paths.flat();
      for (const path of paths) this.#line(path, colour, 2.4);
      const middle = points.reduce((sum, [x]) => sum + x, 0) / points.length;
      context.fillText(symbol, middle, points.reduce((top, [, y]) => Math.min(top, y), Infinity) - 5);
    });
  }

  #line(points, strokeStyle, lineWidth) {
    const context = Object.assign(this.context, { strokeStyle, lineWidth });
    context.beginPath();
    context.moveTo(points[0][0] - 0.01, points[0][1]); // so that a dot shows
    for (const [x, y] of points) context.lineTo(x, y);
    context.stroke();
  }

  #isPalm(event) {
    const wide = Math.max(event.width, event.height) > WIDEST_FINGER;
    return event.pointerType === "touch" && (wide || event.timeStamp - this.#stylusSeen < STYLUS_NEARBY);
  }

  #down(event) {
    this.#noteStylus(event);
    if (this.#active || this.#isPalm(event) || event.button > 0 || event.buttons & ERASER) return;
    event.preventDefault();
    if (event.isTrusted) this.canvas.setPointerCapture(event.pointerId);
    // A mouse's or a finger's pressure is a constant that the browser makes up.
    const stroke = { x: [], y: [], t: [], ...(event.pointerType === "pen" && { p: [] }) };
    this.#active = { id: event.pointerId, type: event.pointerType, stroke };
    this.#add([event]);
  }

  #move(event) {
    this.#noteStylus(event);
    if (this.#active?.id !== event.pointerId) return;
    const coalesced = event.getCoalescedEvents?.();
    this.#add(coalesced?.length ? coalesced : [event]);
  }

  #up(event) {
    if (this.#active?.id !== event.pointerId) return;
    const { stroke, type } = this.#active;
    this.#active = null;
    // A touch that the system cancels is one that it took for a palm.
    if (event.type === "pointercancel" && type === "touch") return this.redraw();
    this.onStroke(stroke, type);
  }

  /** A palm often lands before the stylus does, so its stroke is dropped once the stylus shows up. */
  #noteStylus(event) {
    if (event.pointerType !== "pen") return;
    this.#stylusSeen = event.timeStamp;
    if (this.#active?.type === "touch") {
      this.#active = null;
      this.redraw();
    }
  }

  #add(events) {
    const { x, y, t, p } = this.#active.stroke;
    const box = this.canvas.getBoundingClientRect();
    const rounded = (value) => Math.round(value * 100) / 100;
    const from = Math.max(x.length - 1, 0);
    for (const event of events.slice(0, MOST_POINTS - x.length)) {
      x.push(rounded(event.clientX - box.left));
      y.push(rounded(event.clientY - box.top));
      t.push(rounded(event.timeStamp));
      p?.push(rounded(event.pressure));
    }
    this.#line(
      x.slice(from).map((each, index) => [each, y[from + index]]),
      INK,
      1.6,
    );
  }
}
