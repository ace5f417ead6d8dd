"""Cuts a stream of strokes into pieces of a few words, by the ink alone.

A piece ends at the widest gap within reach, which is nearly always a space or a line break. So no
letter is split, a late dot stays with its word, and the networks need no context between pieces.
"""

from itertools import accumulate
from math import inf

import msgspec
import numpy as np

from wid_stream.arrays import Floats
from wid_stream.ink.frames import FRAMES_PER_SIZE
from wid_stream.ink.outline import Outline
from wid_stream.ink.size import without_strays, writing_size

SHORTEST, FULLEST = 60, 170  # frames: about 4 and 11 characters
MOST_STROKES = 32
WIDEST_GAP = 3.0  # writing sizes: any wider one counts as this
TOO_SHORT_PENALTY = 10.0  # writing sizes: more than any gap can make up for
FEWEST_TO_SIZE = 6  # runs or strokes: one flat stroke would make any writing seem huge
SMALLEST_SIZE = 1e-15  # so that no division by it overflows
REMEMBERED_RUNS = 100  # about 40 characters


class Cutter(msgspec.Struct):
    """The outlines of the strokes that are in no piece yet, and the recent size of the writing."""

    outlines: list[Outline] = []
    length: float = 0.0  # of all of them
    runs: Floats = msgspec.field(default_factory=lambda: np.empty(0))
    size: float = 0.0

    def add(self, outline: Outline) -> None:
        """Take in the next stroke."""
        self.outlines.append(outline)
        self.length += outline.length

    def cut(self, finishing: bool = False) -> int:
        """How many strokes the next piece has: none, until there is enough ink to choose its end."""
        if not self.outlines or not (finishing or self._full()):
            return 0
        runs, count = self._runs_with(self.outlines), len(self.outlines)
        # Strokes that are all level have no height to measure.
        size = writing_size(runs) if len(runs) else max(each.length for each in self.outlines)
        self.size = max(size or 1.0, SMALLEST_SIZE)
        if not self._full():
            return count if finishing else 0
        sized = max(len(runs), count) >= FEWEST_TO_SIZE
        return self._widest_gap() if sized or finishing else 0

    def release(self, count: int) -> None:
        """Let go of a piece's strokes, now that they are known to be writing."""
        self.runs = self._runs_with(self.outlines[:count])[-REMEMBERED_RUNS:]
        del self.outlines[:count]
        self.length = sum([each.length for each in self.outlines], 0.0)

    def _runs_with(self, outlines: list[Outline]) -> Floats:
        return np.concatenate([self.runs, without_strays([each.runs for each in outlines])])

    def _full(self) -> bool:
        count = len(self.outlines)
        return count >= MOST_STROKES or self.length * FRAMES_PER_SIZE >= (FULLEST - count) * self.size

    def _widest_gap(self) -> int:
        outlines, size = self.outlines, self.size
        lengths = accumulate([each.length for each in outlines[:-1]])
        frames = [length * (FRAMES_PER_SIZE / size) + count for count, length in enumerate(lengths, 1)]
        shortest = min([SHORTEST, *frames[-1:]])
        chosen, best = 1, -inf
        for count in range(len(frames), 0, -1):
            # Among equal gaps the last wins, by a margin that rounding cannot undo.
            bonus = 1e-3 * frames[count - 1]
            if frames[count - 1] < shortest:
                bonus -= TOO_SHORT_PENALTY
            gap = _gap(outlines[:count], outlines[count:], size, best - bonus)
            if gap + bonus > best:
                chosen, best = count, gap + bonus
        return chosen


def _gap(earlier: list[Outline], later: list[Outline], size: float, to_beat: float) -> float:
    """How near the two groups come, in writing sizes. The search ends as soon as that is less than `to_beat`."""
    gap = WIDEST_GAP
    for one in reversed(earlier):
        for other in later:
            if gap < to_beat:
                return gap
            across = max(other.left - one.right, one.left - other.right) / size
            if across < gap:
                # Dots and accents float above their letters, so only a line's height counts as apart.
                down = max(other.top - one.bottom, one.top - other.bottom) / size - 1.5
                gap = min(gap, max(across, down))
    return gap
