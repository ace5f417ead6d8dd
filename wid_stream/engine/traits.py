"""Plain counts that describe how ink was written and captured. They explain a mismatch, and never decide one."""

from bisect import bisect_right
from itertools import pairwise

import msgspec
import numpy as np

from wid_stream.ink.piece import Piece

EVEN_STEPS_WITHIN = 0.02  # of each other's length


class Traits(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Counts that add, as a statistic does."""

    joins: int = 0  # letters that go on in the stroke of the letter before
    steps: int = 0  # moves from one point to the next
    even_steps: int = 0  # those as long as the one before, as on a coarse grid or a resampled curve

    @classmethod
    def of(cls, piece: Piece) -> Traits:
        """The counts for a piece that has its letters."""
        bounds = piece.trace.bounds.tolist()
        strokes = [bisect_right(bounds, letter.spans[0][0]) for letter in piece.letters if letter.spans]
        joins = sum(before == after for before, after in pairwise(strokes))
        lengths = np.abs(piece.trace.steps())
        lengths = lengths[lengths > 0]
        even = np.abs(lengths[1:] - lengths[:-1]) < EVEN_STEPS_WITHIN * lengths[1:]
        return cls(joins, len(lengths), int(np.count_nonzero(even)))

    def __add__(self, other: Traits) -> Traits:
        return Traits(self.joins + other.joins, self.steps + other.steps, self.even_steps + other.even_steps)

    def __sub__(self, other: Traits) -> Traits:
        return Traits(self.joins - other.joins, self.steps - other.steps, self.even_steps - other.even_steps)
