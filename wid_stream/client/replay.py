"""Plays stored ink through a pen, as it was written."""

import time
from collections.abc import Iterable, Iterator
from itertools import pairwise

from wid_stream.client.pen import Pen
from wid_stream.ink.stroke import Stroke

UNTIMED, LONGEST_PAUSE = 0.7, 5.0  # seconds a stroke


def delays(strokes: list[Stroke]) -> Iterator[float]:
    """How long to wait before each stroke is complete."""
    yield 0.0
    for before, stroke in pairwise(strokes):
        yield min(max((stroke.t[-1] - before.t[-1]) / 1000, 0), LONGEST_PAUSE) if stroke.t and before.t else UNTIMED


def replay(pen: Pen, timed: Iterable[tuple[Stroke, float]], speed: float) -> None:
    """Write strokes as one whole session, each after its delay. A `speed` of 0 means no waiting."""
    due = time.monotonic()
    for stroke, delay in timed:
        due += delay / speed if speed else 0
        time.sleep(max(due - time.monotonic(), 0))
        pen.write(stroke)
    pen.end()
