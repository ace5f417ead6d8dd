"""What devices and apps do to ink, for training. Lengths are in writing sizes.

The changes come in the order in which real ink meets them: the pen's contact, the sensor, the app's filter, the file.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.random import Generator

from wid_stream.arrays import Flags, Floats, Ints, Points
from wid_stream.ink.trace import Trace

Change = Callable[[Trace, Generator], Trace]


def log_uniform(random: Generator, least: float, most: float) -> float:
    return float(least * (most / least) ** random.random())


def stroke_ends(trace: Trace) -> tuple[Ints, Ints]:
    """For each point, the index of its stroke's first point and of its last."""
    counts = trace.counts()
    return trace.bounds[:-1].repeat(counts), (trace.bounds[1:] - 1).repeat(counts)


def points_per_size(trace: Trace) -> float:
    return len(trace.points) / max(float(np.abs(trace.steps()).sum()), 1.0)


def _only(trace: Trace, kept: Flags) -> Trace:
    """The points that are `kept`, and the first of every stroke."""
    kept[trace.bounds[:-1]] = True
    return Trace(trace.points[kept], np.concatenate([[0], kept.cumsum()])[trace.bounds])


def _repeated(trace: Trace, times: Ints) -> Trace:
    return Trace(trace.points.repeat(times), np.concatenate([[0], times.cumsum()])[trace.bounds])


def _spaced(trace: Trace, along: Floats, step: float) -> tuple[Floats, Ints]:
    """Fractional indices about `step` apart in `along`, which rises from point to point, and their strokes' bounds."""
    first, last = along[trace.bounds[:-1]], along[trace.bounds[1:] - 1]
    counts = np.ceil((last - first) / step).astype(int) + 1
    bounds = np.concatenate([[0], counts.cumsum()])
    numbers = np.arange(bounds[-1]) - bounds[:-1].repeat(counts)
    places = np.minimum(first.repeat(counts) + numbers * step, last.repeat(counts))
    return np.interp(places, along, np.arange(len(along))), bounds


def _on_spline(trace: Trace, indices: Floats) -> Points:
    """The Catmull-Rom curve through the points, at fractional indices."""
    points, (first, last) = trace.points, stroke_ends(trace)
    at = indices.astype(int)
    share, after = indices - at, np.minimum(at + 1, last[at])
    a, b, c, d = points[np.maximum(at - 1, first[at])], points[at], points[after], points[np.minimum(at + 2, last[at])]
    curve: Points = b + share / 2 * (c - a + share * (2 * a - 5 * b + 4 * c - d + share * (3 * (b - c) + d - a)))
    return curve


def run_together(trace: Trace, random: Generator) -> Trace:
    """The pen is not lifted, or not seen to lift, between strokes that lie close."""
    starts = trace.bounds[1:-1]
    near = np.abs(trace.points[starts] - trace.points[starts - 1]) < random.uniform(0.3, 1.2)
    joined = near & (random.random(len(starts)) < random.uniform(0.5, 1.5))
    return Trace(trace.points, np.concatenate([[0], starts[~joined], trace.bounds[-1:]]))


def skipping(trace: Trace, random: Generator) -> Trace:
    """The line breaks now and then, and a point may be lost in the break."""
    breaks = random.random(len(trace.points)) < np.abs(trace.steps()) / log_uniform(random, 4, 25)
    broken = Trace(trace.points, np.union1d(trace.bounds, breaks.nonzero()[0]))
    return _only(broken, ~np.roll(breaks, -1)) if random.random() < 0.7 else broken


def stroke_lost(trace: Trace, random: Generator) -> Trace:
    strokes = trace.strokes()
    if len(strokes) > 5:
        del strokes[random.integers(len(strokes))]
    return Trace.of(strokes)


def hooked(trace: Trace, random: Generator) -> Trace:
    """Contact is reported too long or too early, so strokes hold some of the way between them."""
    starts, ends = trace.points[trace.bounds[:-1]], trace.points[trace.bounds[1:] - 1]
    ways = np.roll(starts, -1) - ends
    reach = random.uniform(0.08, 0.55) * random.lognormal(0, random.uniform(0, 0.5), len(ways))
    hooks = ways * np.minimum(0.5, reach / (np.abs(ways) + 1e-9))
    hooks *= np.exp(1j * random.normal(0, random.uniform(0, 0.7), len(ways)))
    leading, trailing = ((0, 2), (0, 2), (2, 0), (2, 2))[random.integers(4)]
    times = np.ones(len(trace.points), dtype=int)
    times[trace.bounds[:-1]] += leading
    times[trace.bounds[1:] - 1] += trailing
    longer = _repeated(trace, times)
    for point in range(trailing):
        longer.points[longer.bounds[1:] - 1 - point] += hooks / (point + 1)
    for point in range(leading):
        longer.points[longer.bounds[:-1] + point] -= np.roll(hooks, 1) / (point + 1)
    return longer


def clipped(trace: Trace, random: Generator) -> Trace:
    """Contact is reported late or lost early, so strokes lack their ends."""
    (first, last), index = stroke_ends(trace), np.arange(len(trace.points))
    head, tail = (random.uniform(0, 0.3, 2) * points_per_size(trace)).round()
    most = (last - first) // 4
    kept = (index >= first + np.minimum(head, most)) & (index <= last - np.minimum(tail, most))
    return Trace(trace.points[kept], np.concatenate([[0], kept.cumsum()])[trace.bounds])


def other_rate(trace: Trace, random: Generator) -> Trace:
    step = max(points_per_size(trace) / log_uniform(random, 2.8, 14), 0.5)
    indices, bounds = _spaced(trace, np.arange(len(trace.points), dtype=float), step)
    return Trace(_on_spline(trace, indices), bounds)


def unsteady_rate(trace: Trace, random: Generator) -> Trace:
    """Samples are dropped or sent twice, as when an app polls the pen."""
    draws = random.random(len(trace.points))
    if random.random() < 0.5:
        return _only(trace, draws > random.uniform(0.05, 0.3))
    return _repeated(trace, 1 + (draws < random.uniform(0.1, 0.6)))


def jittering(trace: Trace, random: Generator) -> Trace:
    noise = random.standard_t(5, 2 * len(trace.points)) * log_uniform(random, 0.003, 0.025)
    return trace.moved(trace.points + noise.view(complex))


def smoothed(trace: Trace, random: Generator) -> Trace:
    """A moving average, either centred or trailing the pen."""
    if trailing := random.random() < 0.6:
        offsets, weights = -np.arange(6), random.uniform(0.2, 0.65) ** np.arange(6)
    else:
        offsets, weights = np.arange(-2, 3), random.uniform(0.15, 0.8) ** np.arange(-2, 3) ** 2
    first, last = stroke_ends(trace)
    neighbours = np.clip(np.arange(len(first)) + offsets[:, None], first, last)
    points = (trace.points[neighbours] * (weights / weights.sum())[:, None]).sum(axis=0)
    if trailing and random.random() < 0.6:  # the ink catches up when the pen lifts
        points[trace.bounds[1:] - 1] = trace.points[trace.bounds[1:] - 1]
    return trace.moved(points)


def in_pixels(trace: Trace, random: Generator) -> Trace:
    """Whole pixels, and perhaps a point only when the pen has moved to another."""
    pixel = log_uniform(random, 0.03, 0.17)
    rounded = trace.moved((trace.points / pixel).round() * pixel)
    return _only(rounded, rounded.steps() != 0) if random.random() < 0.6 else rounded


def corners_only(trace: Trace, random: Generator) -> Trace:
    """The simplification of Douglas and Peucker, on all strokes at once. It may be drawn as a spline again."""
    points, tolerance = trace.points, log_uniform(random, 0.015, 0.1)
    kept = np.zeros(len(points), dtype=bool)
    kept[trace.bounds[:-1]] = kept[trace.bounds[1:] - 1] = True
    while True:
        corners, segments = kept.nonzero()[0], kept.cumsum() - 1
        chords = np.diff(points[corners], append=points[-1])[segments]
        offsets = points - points[corners][segments]
        along = ((offsets * chords.conj()).real / (np.abs(chords) ** 2 + 1e-12)).clip(0, 1)
        distances = np.abs(offsets - along * chords)
        farthest = (distances > tolerance) & (distances == np.maximum.reduceat(distances, corners)[segments])
        if not farthest.any():
            break
        kept |= farthest
    simple = _only(trace, kept)
    if random.random() < 0.7:
        return simple
    indices, bounds = _spaced(simple, np.arange(len(simple.points), dtype=float), 1 / random.integers(2, 7))
    return Trace(_on_spline(simple, indices), bounds)


def evenly_spaced(trace: Trace, random: Generator) -> Trace:
    """Points at equal distances, or the first real point beyond each such distance."""
    arc, step = (np.abs(trace.steps()) + 1e-9).cumsum(), log_uniform(random, 0.06, 0.3)
    if random.random() < 0.3:
        kept = np.diff(arc // step, prepend=0) > 0
        kept[trace.bounds[1:] - 1] = True
        return _only(trace, kept)
    indices, bounds = _spaced(trace, arc, step)
    return Trace(np.interp(indices, np.arange(len(arc)), trace.points), bounds)


# Each change, with its chance. The first kind alters the number of strokes, and the second does not.
CONTACT: Sequence[tuple[Change, float]] = ((run_together, 0.14), (skipping, 0.12), (stroke_lost, 0.05))
RECORDING: Sequence[tuple[Change, float]] = (
    (clipped, 0.08),
    (hooked, 0.16),
    (other_rate, 0.35),
    (unsteady_rate, 0.1),
    (jittering, 0.25),
    (smoothed, 0.25),
    (in_pixels, 0.22),
    (corners_only, 0.15),
    (evenly_spaced, 0.13),
)


def changed(trace: Trace, changes: Sequence[tuple[Change, float]], random: Generator, often: float = 1) -> Trace:
    """Apply each change with its chance times `often`."""
    for (change, chance), draw in zip(changes, random.random(len(changes)).tolist(), strict=True):
        if draw < chance * often:
            trace = change(trace, random)
    return trace


def recorded(traces: Sequence[Trace], random: Generator, often: float = 1) -> list[Trace]:
    """The traces through one random device, with the same strokes. Many cost little more than one."""
    whole = changed(Trace.joined(traces), RECORDING, random, often)
    return [whole.part(first, stop) for first, stop in pairwise(accumulate(map(len, traces), initial=0))]


def captured(traces: Sequence[Trace], random: Generator, often: float = 1) -> list[Trace]:
    """As `recorded`, and strokes may also break, join or get lost."""
    return recorded([changed(trace, CONTACT, random, often) for trace in traces], random, often)
