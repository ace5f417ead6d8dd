"""How large the writing is: roughly the height of a small letter, in the ink's own unit."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from wid_stream.arrays import Floats
from wid_stream.ink.trace import Trace

STRAY = 4.0  # a run this many times the height of the taller strokes is not part of a letter
SHARES = np.linspace(0.2, 0.6, 9)


def vertical_runs(trace: Trace) -> Floats:
    """The height of each unbroken move up or down, without those of stray strokes."""
    return np.array(without_strays(runs_by_stroke(trace)))


def runs_by_stroke(trace: Trace) -> list[list[float]]:
    rises = trace.steps().imag
    moving = rises.nonzero()[0]
    rises = rises[moving]
    course = 2 * np.arange(len(trace)).repeat(trace.counts())[moving] + (rises > 0)
    turning = np.ones(len(course), dtype=bool)
    np.not_equal(course[1:], course[:-1], out=turning[1:])
    turns = turning.nonzero()[0]
    runs = np.abs(np.add.reduceat(rises, turns)).tolist()
    return [runs[first:stop] for first, stop in pairwise(moving[turns].searchsorted(trace.bounds).tolist())]


def without_strays(by_stroke: Sequence[list[float]]) -> list[float]:
    if not (heights := sorted([max(runs) for runs in by_stroke if runs])):
        return []
    highest = STRAY * heights[3 * (len(heights) - 1) // 4]
    return [run for runs in by_stroke for run in runs if run <= highest]


def writing_size(runs: Floats) -> float:
    """A trimmed mean of the runs, weighted by length so that jitter counts for nothing."""
    ordered = np.sort(runs)
    total = ordered.cumsum()
    return float(np.interp(SHARES * total[-1], total - ordered / 2, ordered).sum()) / len(SHARES)
