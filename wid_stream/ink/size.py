"""How large the writing is: roughly the height of a small letter, in the ink's own unit."""

import numpy as np

from wid_stream.arrays import Floats
from wid_stream.ink.trace import Trace

STRAY = 4.0  # a run this many times the height of the taller strokes is not part of a letter
SHARES = np.linspace(0.2, 0.6, 9)


def vertical_runs(trace: Trace) -> Floats:
    """The height of each unbroken move up or down, without those of stray strokes."""
    rises = trace.steps().imag
    moving = np.flatnonzero(rises)
    if not len(moving):
        return np.empty(0)
    rises = rises[moving]
    stroke = trace.bounds.searchsorted(moving, side="right")
    course = 2 * stroke + (rises > 0)
    turns = _changes(course)
    runs: Floats = np.abs(np.add.reduceat(rises, turns))
    heights = np.sort(np.maximum.reduceat(runs, _changes(stroke[turns])))
    tall: float = heights[3 * (len(heights) - 1) // 4]
    return runs[runs <= STRAY * tall]


def writing_size(runs: Floats) -> float:
    """A trimmed mean of the runs, weighted by length so that jitter counts for nothing."""
    ordered = np.sort(runs)
    total = ordered.cumsum()
    return float(np.interp(SHARES * total[-1], total - ordered / 2, ordered).sum()) / len(SHARES)


def _changes(values: np.ndarray) -> np.ndarray:
    changed = np.ones(len(values), dtype=bool)
    np.not_equal(values[1:], values[:-1], out=changed[1:])
    return np.flatnonzero(changed)
