"""Several strokes in one array, so that geometry takes a few numpy calls and no loop."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from wid_stream.arrays import Floats, Ints, Points
from wid_stream.ink.stroke import Drawn


@dataclass(frozen=True, slots=True)
class Trace:
    """Stroke `i` is `points[bounds[i]:bounds[i + 1]]`. No stroke is empty, and y grows downward."""

    points: Points
    bounds: Ints

    @classmethod
    def of(cls, strokes: Sequence[Points]) -> Trace:
        return cls(np.concatenate(strokes), np.array([0, *accumulate(map(len, strokes))]))

    @classmethod
    def joined(cls, traces: Sequence[Trace]) -> Trace:
        counts = np.concatenate([[0], *(trace.counts() for trace in traces)])
        return cls(np.concatenate([trace.points for trace in traces]), counts.cumsum())

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def counts(self) -> Ints:
        """The number of points in each stroke."""
        return self.bounds[1:] - self.bounds[:-1]

    def strokes(self) -> list[Points]:
        return [self.points[start:stop] for start, stop in pairwise(self.bounds.tolist())]

    def drawn(self) -> list[Drawn]:
        return list(map(Drawn, self.strokes()))

    def part(self, first: int, stop: int) -> Trace:
        bounds = self.bounds[first : stop + 1]
        return Trace(self.points[bounds[0] : bounds[-1]], bounds - bounds[0])

    def moved(self, points: Points) -> Trace:
        return Trace(points, self.bounds)

    def steps(self) -> Points:
        """The move into each point, which is zero at the start of a stroke."""
        steps = np.empty_like(self.points)
        np.subtract(self.points[1:], self.points[:-1], out=steps[1:])
        steps[self.bounds[:-1]] = 0
        return steps

    def lengths(self) -> Floats:
        lengths: Floats = np.add.reduceat(np.abs(self.steps()), self.bounds[:-1])
        return lengths

    def boxes(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Left, top, right and bottom of each stroke."""
        x, y, starts = self.points.real, self.points.imag, self.bounds[:-1]
        least, most = np.minimum.reduceat, np.maximum.reduceat
        return least(x, starts), least(y, starts), most(x, starts), most(y, starts)
