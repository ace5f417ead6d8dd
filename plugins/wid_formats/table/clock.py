"""The unit of a point log's time."""

from itertools import pairwise
from math import isfinite
from statistics import median_low

from wid_formats.table.columns import Columns

# Pens sample every 1 to 100 ms and the units lie a thousandfold apart, so the step between points gives the unit.
UNIT_BELOW_STEP = {0.3: 1e3, 300: 1.0, 3e5: 1e-3}
NANOSECOND = 1e-6
LATEST_EPOCH_SECOND = 1e11
STRIDE = 8  # points; evens out clocks that tick slowly or deliver in bunches


def to_milliseconds(times: list[float], runs: list[slice], columns: Columns) -> list[float]:
    """The times of the rows, of which `runs` are the strokes."""
    if columns.time_unit:
        return [time * columns.time_unit for time in times]
    if any(":" in cell for cell in columns.cells.get("time", ())):
        return times
    step = _step(times, runs)
    unit = next((unit for below, unit in UNIT_BELOW_STEP.items() if step < below), NANOSECOND) if step else 1.0
    if unit > 1 and all(times[run.start] > LATEST_EPOCH_SECOND for run in runs):
        # Wacom's exporter adds offsets in seconds to each stroke's start in milliseconds.
        times = times.copy()
        for run in runs:
            times[run] = [times[run.start] + (time - times[run.start]) * unit for time in times[run]]
        return times
    return [time * unit for time in times]


def _step(times: list[float], runs: list[slice]) -> float:
    """The usual time from one point of a stroke to the next, or 0 if there is none."""
    steps: list[float] = [
        (times[last] - times[first]) / (last - first)
        for run in runs
        for first, last in pairwise([*range(run.start, run.stop - 1, STRIDE), run.stop - 1])
    ]
    return median_low([step for step in steps if step > 0 and isfinite(step)] or [0.0])
