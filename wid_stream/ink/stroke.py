"""One pen-down trace, as pens send it and files hold it."""

from math import hypot, isfinite
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from wid_stream.arrays import Floats, Points
from wid_stream.errors import InkError

MOST_POINTS = 20_000  # 80 seconds without lifting a 240 Hz pen
MOST_SWEEPS = 1000  # ink length, in diagonals of the stroke's own box
LARGEST_VALUE = 1e15


class Label(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """What the pen's own recognizer says of the points `start` to `stop` of a stroke.

    Labels with the same `id` are parts of one letter, such as an i and its dot.
    """

    symbol: Annotated[str, msgspec.Meta(min_length=1, max_length=8)]
    start: int = 0
    stop: int | None = None
    id: Annotated[int, msgspec.Meta(ge=0, le=2**53)] | None = None
    confidence: Annotated[float, msgspec.Meta(ge=0, le=1)] = 1.0


class Drawn(NamedTuple):
    """A stroke that has been checked, as arrays."""

    points: Points
    labels: tuple[Label, ...] = ()
    times: Floats | None = None
    pressures: Floats | None = None


class Stroke(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """Any unit and origin, with y growing downward. `t` is in milliseconds and `p` is pressure."""

    x: list[float]
    y: list[float]
    t: list[float] | None = None
    p: list[float] | None = None
    letters: tuple[Label, ...] = ()

    @classmethod
    def through(cls, points: Points) -> Stroke:
        return cls(points.real.tolist(), points.imag.tolist())

    def points(self) -> Points:
        """The positions as x + iy. Raises `InkError` if the stroke is not sound."""
        count = len(self.x)
        if not 0 < count <= MOST_POINTS:
            raise InkError(f"a stroke needs 1 to {MOST_POINTS} points, and this one has {count}")
        for name, values in (("y", self.y), ("t", self.t), ("p", self.p)):
            if values is not None and len(values) != count:
                raise InkError(f"x has {count} values but {name} has {len(values)}; give one for each point")
        points = np.empty(count, dtype=complex)
        points.real, points.imag = self.x, self.y
        # A NaN fails the comparison too.
        if not (abs(points).max() < LARGEST_VALUE and isfinite(sum(self.t or ()) + sum(self.p or ()))):
            raise InkError(f"a stroke's values must be finite numbers, with x and y below {LARGEST_VALUE:g}")
        if count > MOST_SWEEPS and abs(np.diff(points)).sum() > MOST_SWEEPS * hypot(
            np.ptp(points.real), np.ptp(points.imag)
        ):
            raise InkError(f"a stroke's ink may be at most {MOST_SWEEPS} times as long as the stroke is wide")
        return points

    def drawn(self) -> Drawn:
        points = self.points()
        for label in self.letters:
            if not 0 <= label.start < (len(points) if label.stop is None else label.stop) <= len(points):
                raise InkError(f"a letter's start and stop must lie within its stroke's {len(points)} points")
        if len(self.letters) > len(points):
            raise InkError("a stroke cannot have more letters than points")
        times, pressures = (np.array(values, dtype=float) if values else None for values in (self.t, self.p))
        return Drawn(points, self.letters, times, pressures)


class Ink(msgspec.Struct):
    """The native file, as JSON, and an enrolled sample, as msgpack."""

    strokes: list[Stroke]
