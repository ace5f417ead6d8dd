"""Cuts a stream of strokes into pieces of a few words, by the ink alone.

A piece ends at the widest gap within reach, which is nearly always a space or a line break. So no
letter is split, a late dot stays with its word, and the networks need no context between pieces.
"""

import msgspec
import numpy as np

from wid_stream.arrays import Floats, Points
from wid_stream.ink.frames import FRAMES_PER_SIZE
from wid_stream.ink.size import vertical_runs, writing_size
from wid_stream.ink.trace import Trace

SHORTEST, FULLEST = 60, 170  # frames: about 4 and 11 characters
MOST_STROKES = 32
FEWEST_TO_SIZE = 6  # runs or strokes: one flat stroke would make any writing seem huge
SMALLEST_SIZE = 1e-15  # so that no division by it overflows
REMEMBERED_RUNS = 100  # about 40 characters


class Cutter(msgspec.Struct):
    """Holds the strokes that are in no piece yet, and the recent size of the writing."""

    strokes: list[Points] = []
    lengths: list[float] = []
    runs: Floats = msgspec.field(default_factory=lambda: np.empty(0))
    size: float = 0.0

    def add(self, stroke: Points) -> None:
        self.strokes.append(stroke)
        self.lengths.append(float(abs(stroke[1:] - stroke[:-1]).sum()))

    def cut(self, finishing: bool = False) -> Trace | None:
        """The next piece at size 1, once there is enough ink to choose its end."""
        if not self.strokes or not (finishing or self._full()):
            return None
        trace = Trace.of(self.strokes)
        runs = np.concatenate([self.runs, vertical_runs(trace)])
        self.size = max(writing_size(runs) if len(runs) else max(self.lengths) or 1.0, SMALLEST_SIZE)
        if not (finishing or (self._full() and max(len(runs), len(trace)) >= FEWEST_TO_SIZE)):
            return None
        trace = trace.moved((trace.points - trace.points[0]) / self.size)
        return trace.part(0, self._widest_gap(trace)) if self._full() else trace

    def settle(self, piece: Trace) -> None:
        """Let go of a piece's strokes, now that they are known to be writing."""
        self.runs = np.concatenate([self.runs, vertical_runs(piece) * self.size])[-REMEMBERED_RUNS:]
        del self.strokes[: len(piece)], self.lengths[: len(piece)]

    def _full(self) -> bool:
        count = len(self.strokes)
        return count >= MOST_STROKES or sum(self.lengths) * FRAMES_PER_SIZE >= (FULLEST - count) * self.size

    def _widest_gap(self, trace: Trace) -> int:
        if len(trace) == 1:
            return 1
        left, top, right, bottom = trace.boxes()
        across = np.maximum(left - right[:, None], left[:, None] - right)
        # Dots and accents float above their letters, so only a line's height counts as apart.
        down = np.maximum(top - bottom[:, None], top[:, None] - bottom) - 1.5
        apart = np.maximum(across, down)  # (earlier stroke, later stroke)
        nearest = np.minimum.accumulate(np.minimum.accumulate(apart[:, ::-1], axis=1)[:, ::-1], axis=0)
        gaps = nearest.diagonal(1)
        frames = np.cumsum(self.lengths[:-1]) * (FRAMES_PER_SIZE / self.size) + np.arange(1, len(trace))
        # Among equal gaps the last wins, by a margin that rounding cannot undo.
        merit = np.minimum(gaps, 3.0) + 1e-3 * frames - 10 * (frames < min(SHORTEST, frames[-1]))
        return int(merit.argmax()) + 1
