"""Ink as evenly spaced frames, free of sampling rate, origin and time.

No clock is read: many sources have none, and gateways round and bunch what there is.
Changes of speed show in how closely the points lie.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from wid_stream.arrays import Floats, Ints, Points
from wid_stream.ink.trace import Trace

FRAMES_PER_SIZE = 4  # about 16 frames a character
FEATURES = 14
LONGEST_JUMP = 4.0
NEIGHBOURS = 24
# Rounds just short of a half, where ink on an integer grid would tie and the unit would decide.
ROUNDING = 0.4937
# The arc is measured in whole ticks, whose sums are exact: so a trace's frames do not depend on those laid before it.
TICKS_PER_SIZE = 2.0**32


@dataclass(frozen=True, slots=True)
class Frames:
    """Frame `bounds[i]` is the jump that leads to stroke `i`; the stroke's own frames follow it."""

    values: Floats  # (frames, FEATURES)
    positions: Points  # (frames,) the middle of each frame
    first_point: Floats  # (frames,) where each frame starts, as a fractional index into the points
    bounds: Ints  # (strokes + 1,)
    slowness: Floats  # (frames,) log of the samples that the pen took here, against the piece's mean

    def __len__(self) -> int:
        return len(self.values)


def to_frames(trace: Trace) -> Frames:
    """Resample by arc length. The trace must be scaled so that its writing size is 1."""
    return frames_of([trace])[0]


def frames_of(traces: Sequence[Trace]) -> list[Frames]:
    """`to_frames` for each trace. They are laid end to end, and worked on as one."""
    whole = Trace.joined(traces)
    bounds, tips, middles, first_point = _resampled(whole)
    first_strokes = [0, *accumulate(map(len, traces))]
    edges, origins = bounds[first_strokes], whole.bounds[first_strokes]
    values = _values(tips, middles, bounds, edges)
    slowness = _slowness(first_point, bounds[:-1], edges, origins)
    first_point -= _spread(origins[:-1], edges)
    return [
        Frames(
            values[start:end],
            middles[start:end],
            first_point[start:end],
            bounds[first : stop + 1] - start,
            slowness[start:end],
        )
        for (first, stop), (start, end) in zip(pairwise(first_strokes), pairwise(edges.tolist()), strict=True)
    ]


def _resampled(trace: Trace) -> tuple[Ints, Points, Points, Floats]:
    """The strokes' bounds among the frames, and where each frame ends, has its middle and starts."""
    starts, ends = trace.bounds[:-1], trace.bounds[1:] - 1
    moves = np.rint(np.abs(trace.steps()) * TICKS_PER_SIZE)
    moves[starts] = 1  # keeps the strokes apart on the arc
    arc = moves.cumsum()
    lengths = arc[ends] - arc[starts]
    counts = np.maximum((lengths * (FRAMES_PER_SIZE / TICKS_PER_SIZE) + ROUNDING).astype(np.intp), 1)
    bounds = np.zeros(len(counts) + 1, dtype=np.intp)
    np.cumsum(counts + 1, out=bounds[1:])
    jumps = bounds[:-1]

    # Each frame ends at one place on the arc; a jump ends where its stroke begins.
    step, begun = _spread(lengths / counts, bounds), _spread(arc[starts], bounds)
    reached = begun + np.rint(step * (np.arange(bounds[-1]) - _spread(jumps, bounds)))
    left = np.empty_like(reached)
    left[1:], left[jumps] = reached[:-1], reached[jumps]
    tips, middles = np.interp(reached, arc, trace.points), np.interp((left + reached) / 2, arc, trace.points)
    first_point = np.interp(left, arc, np.arange(len(arc), dtype=float))
    first_point[jumps] = first_point[jumps + 1] = starts
    return bounds, tips, middles, first_point


def _values(tips: Points, middles: Points, bounds: Ints, edges: Ints) -> Floats:
    """(frames, FEATURES). `edges` are the traces' bounds among the frames."""
    jumps = bounds[:-1]
    chords = np.empty_like(tips)
    np.subtract(tips[1:], tips[:-1], out=chords[1:])
    chords[edges[:-1]] = 0
    leaps = chords[jumps]
    # A line break or a move across the page says nothing more than a wide gap does.
    far = np.abs(leaps) > 2 * LONGEST_JUMP
    chords[jumps] = shortened = np.where(far, LONGEST_JUMP / 2, leaps)
    along = chords.cumsum()
    heading = chords * (1 / (np.abs(chords) + 0.02))

    pairs = np.zeros((len(tips), FEATURES // 2), dtype=np.complex64)
    pairs[:, 0] = (tips - middles) * (2 * FRAMES_PER_SIZE)
    pairs[:, 1] = chords * (2 * FRAMES_PER_SIZE) - pairs[:, 0]
    pairs[jumps, 1] = heading[jumps]
    pairs[1:, 2] = heading[1:] * heading[:-1].conj()
    pairs[:, 3] = along - _local_mean(along, edges)
    pairs[jumps, 4] = shortened
    values = pairs.view(np.float32)
    values[jumps, 10] = 2
    values[jumps + 1, 11] = 2
    values[bounds[1:] - 1, 12] = 2
    values[jumps[far], 13] = 2
    return values.clip(-LONGEST_JUMP, LONGEST_JUMP, out=values)


def _slowness(first_point: Floats, jumps: Ints, edges: Ints, origins: Ints) -> Floats:
    """`origins` are the traces' bounds among the points."""
    samples = np.empty(len(first_point), dtype=np.float32)
    samples[:-1], samples[-1] = first_point[1:] - first_point[:-1], origins[-1] - first_point[-1]
    inked = np.ones(len(samples), dtype=np.float32)
    inked[jumps] = 0
    counts = np.add.reduceat(inked, edges[:-1])
    rates = (counts / (origins[1:] - origins[:-1])).astype(np.float32)
    logs = np.log(samples * _spread(rates, edges) + 0.1) * inked
    slowness: Floats = (logs - _spread(np.add.reduceat(logs, edges[:-1]) / counts, edges)) * inked
    return slowness


def _local_mean(path: Points, edges: Ints) -> Points:
    sums = np.zeros(len(path) + 1, dtype=complex)
    np.cumsum(path, out=sums[1:])
    index = np.arange(len(path))
    first = np.maximum(index - NEIGHBOURS, _spread(edges[:-1], edges))
    stop = np.minimum(index + (NEIGHBOURS + 1), _spread(edges[1:], edges))
    mean: Points = (sums[stop] - sums[first]) * (1 / (stop - first))
    return mean


def _spread(values: np.ndarray, bounds: Ints) -> np.ndarray:
    """Each group's value, for every frame in the group."""
    return values.repeat(bounds[1:] - bounds[:-1])
