/** One pen-down trace, in any unit, with y growing downward. `t` is in milliseconds, and `p` is pressure. */
export interface Stroke {
  x: ArrayLike<number>;
  y: ArrayLike<number>;
  t?: ArrayLike<number>;
  p?: ArrayLike<number>;
  /** What the device's own recognizer read, for the daemon's `device` recognizer. */
  letters?: { symbol: string; start?: number; stop?: number; id?: number; confidence?: number }[];
}

/** Who wrote a stretch of a session. It supersedes earlier verdicts for the strokes that it covers. */
export interface Verdict {
  id: string;
  pen: string;
  session: string;
  turn: number;
  state: "insufficient" | "provisional" | "identified" | "unknown";
  writer: string | null;
  probability: number | null;
  characters: number;
  /** The turn's first stroke, and one past the stroke that brought this verdict. */
  strokes: [number, number];
  final: boolean;
  time: string;
  late: boolean;
  written: string | null;
}

/** An error from the daemon, or one of the pen's own: `not_kept` or `lost`. `detail` says what to change. */
export interface Problem {
  error: string;
  detail: string;
  session?: string;
  strokes?: [number, number];
}

/** Until it is closed, the pen keeps what is written, and goes on trying to deliver it. */
export type State = "connecting" | "online" | "offline" | "refused" | "closed";

interface Emitter<Details> extends EventTarget {
  addEventListener<Type extends keyof Details>(
    type: Type,
    listener: (event: CustomEvent<Details[Type]>) => void,
    options?: boolean | AddEventListenerOptions,
  ): void;
  addEventListener(...given: Parameters<EventTarget["addEventListener"]>): void;
  removeEventListener<Type extends keyof Details>(
    type: Type,
    listener: (event: CustomEvent<Details[Type]>) => void,
    options?: boolean | EventListenerOptions,
  ): void;
  removeEventListener(...given: Parameters<EventTarget["removeEventListener"]>): void;
}

export interface PenEvents {
  verdict: Verdict;
  /** The state, its reason or the number of waiting strokes has changed. */
  state: { state: State; reason: string; waiting: number };
  problem: Problem;
}

export interface SheetEvents {
  /** A stroke was written, in CSS pixels from the element's corner. */
  stroke: { stroke: Stroke; pointerType: string };
  /** The stylus's eraser touched or moved. Nothing is erased, and nothing is sent. */
  erase: PointerEvent;
  /** The canvas was drawn anew, so whatever lay on top of the ink must be too. */
  redraw: null;
}

/** An element that a pen is attached to. */
export interface Sheet extends Emitter<SheetEvents> {
  /** What was written since it was last cleared. */
  readonly strokes: Stroke[];
  /** The canvas's context, scaled to CSS pixels, if the pen draws. */
  readonly context: CanvasRenderingContext2D | null;
  /** Begins a blank sheet. The session goes on, and later ink is sent as lying below the earlier. */
  clear(): void;
  /** Draws the ink again. Call it after resizing the canvas. */
  redraw(): void;
  /** Ends the stroke that is being written, as if the stylus had been lifted. */
  finishStroke(): void;
  detach(): void;
}

export interface PenOptions {
  /** The daemon's address, such as `https://pens.example.org`. */
  url: string;
  /** The pen's id: 1 to 64 of `A-Z a-z 0-9 _ : -`. Give each device its own. */
  id: string;
  /** A token for this pen, or better a function that gets one. That is called again whenever the token runs out. */
  token: string | (() => string | Promise<string>);
}

export interface Pen extends Emitter<PenEvents> {}

/** It connects at once, and first sends whatever an earlier page left waiting for the same pen. */
export class Pen {
  constructor(options: PenOptions);
  readonly id: string;
  readonly state: State;
  /** Why the state is `offline` or `refused`. */
  readonly reason: string;
  /** The latest verdict. */
  readonly verdict: Verdict | null;
  /** The session that the next stroke goes into. It outlives a reload. */
  readonly session: string;
  /** How many strokes that session has. */
  readonly strokes: number;
  /** How many strokes the daemon has not acknowledged yet. */
  readonly waiting: number;
  /** Captures what is written on the element. On a canvas it also draws the ink, unless `draw` is false. */
  attach(element: HTMLElement | SVGElement, options?: { draw?: boolean; colour?: string }): Sheet;
  /** Sends a stroke that was captured elsewhere. `at` is when it was written, in Unix milliseconds. */
  write(stroke: Stroke, at?: number): void;
  /** Closes the session, which draws its final verdict. The next stroke begins another. */
  end(): void;
  /** True once the daemon has stored everything, or false after `timeout` milliseconds. */
  flush(timeout?: number): Promise<boolean>;
  /** Detaches and disconnects. Waiting strokes stay for the next `Pen` with this id. */
  close(): void;
}

/** A random name that this browser keeps. It suits as part of a pen's id. */
export const device: string;
