"""Ink as evenly spaced frames, free of sampling rate, origin and time.

No clock is read: many sources have none, and gateways round and bunch what there is.
Changes of speed show in how closely the points lie.
"""

from dataclasses import dataclass

import numpy as np

from wid_stream.arrays import Floats, Ints, Points
from wid_stream.ink.trace import Trace

FRAMES_PER_SIZE = 4  # about 16 frames a character
FEATURES = 14
LONGEST_JUMP = 4.0
NEIGHBOURS = 24
# Rounds just short of a half, where ink on an integer grid would tie and the unit would decide.
ROUNDING = 0.4937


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
    points, starts, ends = trace.points, trace.bounds[:-1], trace.bounds[1:] - 1
    moves = np.abs(trace.steps())
    moves[starts] = 1  # keeps the strokes apart on the arc
    arc = moves.cumsum()
    lengths = arc[ends] - arc[starts]
    counts = np.maximum((lengths * FRAMES_PER_SIZE + ROUNDING).astype(np.intp), 1)
    bounds = np.zeros(len(counts) + 1, dtype=np.intp)
    np.cumsum(counts + 1, out=bounds[1:])
    jumps, total = bounds[:-1], int(bounds[-1])

    # Each frame ends at one place on the arc; a jump ends where its stroke begins.
    step = np.repeat(lengths / counts, counts + 1)
    reached = np.repeat(arc[starts], counts + 1) + step * (np.arange(total) - np.repeat(jumps, counts + 1))
    step[jumps] = 0
    tips, middles = np.interp(reached, arc, points), np.interp(reached - step / 2, arc, points)
    chords = np.zeros(total, dtype=complex)
    chords[1:] = tips[1:] - tips[:-1]

    leaps = chords[jumps]
    reach = np.abs(leaps)
    # A line break or a move across the page says nothing more than a wide gap does.
    shortened = np.where(reach > 2 * LONGEST_JUMP, LONGEST_JUMP / 2, leaps)
    chords[jumps] = shortened
    along = chords.cumsum()
    heading = chords / (np.abs(chords) + 0.02)

    pairs = np.zeros((total, FEATURES // 2), dtype=np.complex64)
    pairs[:, 0] = (tips - middles) * (2 * FRAMES_PER_SIZE)
    pairs[:, 1] = chords * (2 * FRAMES_PER_SIZE) - pairs[:, 0]
    pairs[jumps, 1] = heading[jumps]
    pairs[1:, 2] = heading[1:] * heading[:-1].conj()
    pairs[:, 3] = along - _local_mean(along)
    pairs[jumps, 4] = shortened
    values = pairs.view(np.float32)
    values[jumps, 10] = 2
    values[jumps + 1, 11] = 2
    values[bounds[1:] - 1, 12] = 2
    values[jumps[reach > 2 * LONGEST_JUMP], 13] = 2
    np.clip(values, -LONGEST_JUMP, LONGEST_JUMP, out=values)
    first_point = np.interp(reached - step, arc, np.arange(len(arc)))
    first_point[jumps] = first_point[jumps + 1] = starts
    return Frames(values, middles, first_point, bounds, _slowness(first_point, len(points), jumps))


def _slowness(first_point: Floats, points: int, jumps: Ints) -> Floats:
    samples = np.empty(len(first_point), dtype=np.float32)
    samples[:-1], samples[-1] = first_point[1:] - first_point[:-1], points - first_point[-1]
    inked = len(samples) - len(jumps)
    slowness: Floats = np.log(samples * (inked / points) + 0.1)
    slowness[jumps] = 0
    slowness -= slowness.sum() / inked
    slowness[jumps] = 0
    return slowness


def _local_mean(path: Points) -> Points:
    sums = np.zeros(len(path) + 1, dtype=complex)
    np.cumsum(path, out=sums[1:])
    index = np.arange(len(path))
    first, stop = np.maximum(index - NEIGHBOURS, 0), np.minimum(index + NEIGHBOURS + 1, len(path))
    mean: Points = (sums[stop] - sums[first]) / (stop - first)
    return mean
