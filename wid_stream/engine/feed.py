"""One pen's strokes on their way to becoming pieces: turned upright, and rid of what is not writing."""

import msgspec
import numpy as np

from wid_stream.arrays import Flags, Floats
from wid_stream.engine.cutter import Cutter
from wid_stream.ink.orientation import ORIENTATIONS, combined, righted
from wid_stream.ink.piece import Piece
from wid_stream.ink.stroke import Drawn
from wid_stream.roles import Look

Numbered = tuple[int, Drawn]

LONGEST_STROKE = 500.0  # writing sizes: over a hundred joined letters
MOST_AMID_DRAWING = 3  # strokes passed over within one piece, which an underline or two do not reach
PRESUMPTION, CONVICTION = 4.0, 20.0  # how far the present orientation leads at first, and at most
RELATIVE = np.array([[combined(a, b) for a in range(len(ORIENTATIONS))] for b in range(len(ORIENTATIONS))])


class Feed(msgspec.Struct):
    """`pending` holds the cutter's strokes as they came; `waiting` holds those that it has not seen, last first."""

    waiting: list[Numbered] = []
    pending: list[Numbered] = []
    cutter: Cutter = msgspec.field(default_factory=Cutter)
    reached: int = 0  # one past the last stroke that was looked at
    orientation: int = 0
    leanings: Floats = msgspec.field(default_factory=lambda: PRESUMPTION * (np.eye(len(ORIENTATIONS))[0] - 1))
    just_turned: bool = False

    def extend(self, strokes: list[Numbered]) -> None:
        self.waiting[:0] = reversed(strokes)

    def next_piece(self, finishing: bool) -> Piece | None:
        """Take in strokes, one at a time so that their grouping cannot matter, until a piece is ready."""
        while True:
            trace = self.cutter.cut(finishing and not self.waiting)
            if trace is None:
                if not self.waiting:
                    return None
                self.pending.append(self.waiting.pop())
                number, (points, _) = self.pending[-1]
                self.reached = max(self.reached, number + 1)
                self.cutter.add(righted(points, self.orientation) if self.orientation else points)
            elif max(lengths := self.cutter.lengths[: len(trace)]) > LONGEST_STROKE * self.cutter.size:
                self.keep(np.array(lengths) <= LONGEST_STROKE * self.cutter.size)
            else:
                return Piece(trace, [drawn.labels for _, drawn in self.pending[: len(trace)]])

    def approve(self, look: Look) -> bool:
        """Whether the piece is upright writing. If not, its strokes are put right, to be cut again."""
        if not self.just_turned:
            leanings = self.leanings.copy()
            leanings[RELATIVE[self.orientation]] += look.orientations
            if (best := int(leanings.argmax())) != self.orientation:
                self.orientation, self.just_turned = best, True
                self.leanings = np.where(np.arange(len(leanings)) == best, 0, -PRESUMPTION)
                self.start_over([])
                return False
            if look.writing.all():
                self.leanings = np.maximum(leanings - leanings.max(), -CONVICTION)
        if not look.writing.all():
            self.keep(look.writing)
            return False
        # Taken alone, an arrowhead is a V and a ring an O. What gives them away is the drawing between them.
        between = self.pending[len(look.writing) - 1][0] + 1 - self.pending[0][0] - len(look.writing)
        if between >= MOST_AMID_DRAWING:
            self.keep(~look.writing)
            return False
        return True

    def settle(self, piece: Piece) -> list[Numbered]:
        self.cutter.settle(piece.trace)
        self.just_turned = False
        settled, self.pending = self.pending[: len(piece.trace)], self.pending[len(piece.trace) :]
        return settled

    def keep(self, wanted: Flags) -> None:
        """Pass over the unwanted among the first pending strokes."""
        self.pending[: len(wanted)] = [stroke for stroke, kept in zip(self.pending, wanted, strict=False) if kept]
        runs = self.cutter.runs
        self.start_over([])
        self.cutter.runs = runs

    def start_over(self, earlier: list[Numbered]) -> None:
        """Cut again from `earlier` on, with no memory of how large the writing was."""
        self.waiting += reversed(earlier + self.pending)
        self.pending, self.cutter = [], Cutter()
