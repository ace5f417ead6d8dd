"""The few measures of a stroke that decide where a piece ends, taken once and for many strokes together."""

import msgspec

from wid_stream.ink.size import runs_by_stroke
from wid_stream.ink.trace import Trace


class Outline(msgspec.Struct, frozen=True, gc=False, array_like=True):
    length: float
    runs: list[float]  # the height of each unbroken move up or down
    left: float
    top: float
    right: float
    bottom: float


def outlines_of(trace: Trace) -> list[Outline]:
    sides = (side.tolist() for side in trace.boxes())
    return list(map(Outline, trace.lengths().tolist(), runs_by_stroke(trace), *sides, strict=True))
