"""One pen's strokes on their way to becoming pieces: set upright, and rid of what is not writing."""

from collections.abc import Iterable, Mapping
from itertools import islice
from statistics import median

import msgspec
import numpy as np

from wid_stream.arrays import Flags, Floats, Points
from wid_stream.engine import kinds
from wid_stream.engine.cutter import MOST_STROKES, Cutter
from wid_stream.engine.marks import marks_among
from wid_stream.ink.orientation import ORIENTATIONS, combined, righted
from wid_stream.ink.outline import Outline, outlines_of
from wid_stream.ink.piece import Piece
from wid_stream.ink.stroke import Drawn
from wid_stream.ink.trace import Trace
from wid_stream.plugin.roles import Look

Numbered = tuple[int, Drawn]

LONGEST_STROKE = 500.0  # writing sizes: over a hundred joined letters
MOST_AMID_DRAWING = 3  # strokes passed over within one piece, which an underline or two do not reach
# After a zoom, writing looks like specks or like a drawing. So once this many small strokes, or any strokes, have been
# passed over with little read between them, the size of the writing is measured anew.
RESIZE_AFTER_SMALL, RESIZE_AFTER_ANY = 20, 100
SMALL_STROKE = 1.0  # writing sizes in length
ORIENTATION_PRIOR, LARGEST_ORIENTATION_LEAD = 4.0, 20.0  # how far the present orientation leads at first, and at most
RELATIVE = np.array([[combined(a, b) for a in range(len(ORIENTATIONS))] for b in range(len(ORIENTATIONS))])


class Feed(msgspec.Struct):
    """The strokes of one stream that are in no piece yet, and which way up they are."""

    waiting: list[Numbered] = []  # those that the cutter has not seen, last first
    pending: list[Numbered] = []  # the cutter's, as they came
    cutter: Cutter = msgspec.field(default_factory=Cutter)
    reached: int = 0  # one past the last stroke that was looked at
    orientation: int = 0
    orientation_odds: Floats = msgspec.field(default_factory=lambda: _favouring(0), name="leanings")  # as stored
    just_rotated: bool = msgspec.field(default=False, name="just_turned")  # as stored
    ahead: list[Outline] = []  # of the next waiting strokes, also last first
    kind_belief: kinds.Belief = kinds.AT_FIRST
    passed_over: int = 0  # strokes, less those that have been read since

    @property
    def read_up_to(self) -> int:
        """The number of the first stroke that is neither in a piece nor passed over."""
        return self.pending[0][0] if self.pending else self.reached

    @property
    def rereading(self) -> bool:
        """Whether strokes that were looked at before are waiting to be cut again."""
        return bool(self.waiting) and self.waiting[-1][0] < self.reached

    def extend(self, strokes: list[Numbered]) -> None:
        """Queue new strokes."""
        self.waiting[:0] = reversed(strokes)

    def upright(self, strokes: list[Numbered]) -> list[Points]:
        """The strokes' points, the right way up."""
        if not self.orientation:
            return [drawn.points for _, drawn in strokes]
        return [righted(drawn.points, self.orientation) for _, drawn in strokes]

    def next_piece(self, finishing: bool) -> Piece | None:
        """Take in outlined strokes, one at a time so that their grouping cannot matter, until a piece is ready."""
        while True:
            cutter = self.cutter
            if count := cutter.cut(finishing and not self.waiting):
                too_long = [each.length > LONGEST_STROKE * cutter.size for each in cutter.outlines[:count]]
                unwanted = too_long if any(too_long) else marks_among(cutter.outlines)
                if not any(unwanted):
                    return self._piece(self.pending[:count])
                self.keep(~np.array(unwanted))
            elif self.ahead:
                self.pending.append(self.waiting.pop())
                self.reached = max(self.reached, self.pending[-1][0] + 1)
                cutter.add(self.ahead.pop())
            else:
                return None

    def approve(self, look: Look) -> bool:
        """Whether the piece is upright writing. If not, its strokes are put right, to be cut again."""
        if not self.just_rotated:
            odds = self.orientation_odds.copy()
            odds[RELATIVE[self.orientation]] += look.orientations
            if (best := int(odds.argmax())) != self.orientation:
                self.orientation, self.orientation_odds, self.just_rotated = best, _favouring(best), True
                self.start_over([])
                return False
            if look.writing.all():
                self.orientation_odds = np.maximum(odds - odds.max(), -LARGEST_ORIENTATION_LEAD)
        if not look.writing.all():
            self.keep(look.writing)
            return False
        # Taken alone, an arrowhead is a V and a ring an O. What gives them away is the drawing between them.
        numbers = [number for number, _ in self.pending[: len(look.writing)]]
        passed_over = numbers[-1] + 1 - numbers[0] - len(numbers)
        if passed_over >= MOST_AMID_DRAWING:
            self.keep(~look.writing)
            return False
        return True

    def release(self, piece: Piece) -> list[Numbered]:
        """Give up the strokes of a piece that has been read."""
        count = len(piece.trace)
        self.cutter.release(count)
        self.just_rotated, self.passed_over = False, max(self.passed_over - count, 0)
        released, self.pending = self.pending[:count], self.pending[count:]
        return released

    def classify(self, piece: Piece) -> kinds.Kind:
        """The kind of writing in the next piece, which has its letters."""
        self.kind_belief = kinds.updated(self.kind_belief, piece.letters)
        return kinds.likeliest(self.kind_belief)

    def pass_over(self, piece: Piece) -> list[Numbered]:
        """Give up the strokes of a piece that counts for nothing, not even for the size of the writing."""
        strokes = self.pending[: len(piece.trace)]
        self.keep(np.zeros(len(strokes), dtype=bool))
        return strokes

    def keep(self, wanted: Flags) -> None:
        """Pass over the unwanted among the first pending strokes."""
        self.pending[: len(wanted)] = [stroke for stroke, kept in zip(self.pending, wanted, strict=False) if kept]
        cutter = self.cutter
        lengths = [each.length for each, kept in zip(cutter.outlines, wanted, strict=False) if not kept]
        self.start_over([])
        self.passed_over += len(lengths)
        small = median(lengths) < SMALL_STROKE * cutter.size
        if self.passed_over >= (RESIZE_AFTER_SMALL if small else RESIZE_AFTER_ANY):
            self.passed_over = 0
        else:
            self.cutter.runs = cutter.runs

    def start_over(self, earlier: list[Numbered]) -> None:
        """Cut again from `earlier` on, with no memory of how large the writing was."""
        self.waiting += reversed(earlier + self.pending)
        self.pending, self.ahead, self.cutter = [], [], Cutter()

    def _piece(self, strokes: list[Numbered]) -> Piece:
        trace = Trace.of(self.upright(strokes))
        scaled = trace.moved((trace.points - trace.points[0]) / self.cutter.size)
        sent = [drawn for _, drawn in strokes]
        return Piece(scaled, [drawn.labels for drawn in sent], strokes=sent)


def _favouring(orientation: int) -> Floats:
    return np.where(np.arange(len(ORIENTATIONS)) == orientation, 0.0, -ORIENTATION_PRIOR)


def next_pieces(feeds: Mapping[int, tuple[Feed, bool]]) -> dict[int, Piece]:
    """The next piece from each (feed, whether its ink is over) that has one."""
    pieces = {}
    while feeds:
        _outline_ahead(feed for feed, _ in feeds.values())
        unfinished = {}
        for key, (feed, finishing) in feeds.items():
            if piece := feed.next_piece(finishing):
                pieces[key] = piece
            elif feed.waiting:
                unfinished[key] = feed, finishing
        feeds = unfinished
    return pieces


def _outline_ahead(feeds: Iterable[Feed]) -> None:
    """Outline the next waiting strokes: only a piece's worth, since a feed that starts over needs them anew."""
    strokes = [(feed, feed.upright(feed.waiting[-MOST_STROKES:])) for feed in feeds if feed.waiting and not feed.ahead]
    if strokes:
        outlines = iter(outlines_of(Trace.of([points for _, own in strokes for points in own])))
        for feed, own in strokes:
            feed.ahead = list(islice(outlines, len(own)))
