"""From the reading network's outputs to letters, each with its ink."""

from bisect import bisect_right
from itertools import accumulate, pairwise
from operator import sub
from typing import NamedTuple

import numpy as np

from wid_neural.packing import STRIDE
from wid_stream import Floats, Letter, Piece

TALLEST_MARK = 0.9  # in writing sizes, like the other lengths here
DOTTED_OR_CROSSED = "ijtfx"
MARK_REACH = 1.2  # how much farther off a dot or cross may lie when its letter is one that takes it


class Spike(NamedTuple):
    frame: int
    symbol: str
    confidence: float
    starts_word: bool


def spikes_in(outputs: Floats, places: list[slice], alphabet: str) -> list[list[Spike]]:
    """Greedy CTC decoding of each piece. Output 0 is the blank."""
    best = outputs.argmax(axis=1)
    best[[place.start - 1 for place in places]] = 0  # a gap must not hide the next piece's first letter
    onsets = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
    fired = outputs[onsets]
    confidences = (1 / np.exp(fired - fired.max(axis=1, keepdims=True)).sum(axis=1)).tolist()
    steps, codes = onsets.tolist(), best[onsets].tolist()
    found = []
    for place, (first, stop) in zip(places, onsets.searchsorted([(p.start, p.stop) for p in places]), strict=True):
        spikes, spaced = [], False
        for index in range(first, stop):
            symbol = alphabet[codes[index] - 1]
            if symbol != " ":
                spikes.append(Spike((steps[index] - place.start) * STRIDE + 1, symbol, confidences[index], spaced))
            spaced = symbol == " "
        found.append(spikes)
    return found


def letters_from(piece: Piece, spikes: list[Spike]) -> list[Letter]:
    """Cut between spikes at the widest pen-up, or else midway; then give late marks to their letters."""
    if not spikes:
        return []
    frames, last_frame = piece.frames, len(piece.frames) - 1
    jumps = frames.bounds.tolist()
    left, top, right, bottom = [side.tolist() for side in piece.trace.boxes()]
    gaps = [0.0, *map(sub, left[1:], accumulate(right, max), strict=False)]
    at = [min(spike.frame, last_frame) for spike in spikes]
    homes = [bisect_right(jumps, frame) - 1 for frame in at]
    marks = {
        stroke: _taker(piece, spikes, at, (left[stroke] + right[stroke]) / 2)
        for stroke in range(homes[0] + 1, len(left))
        if gaps[stroke] < 0.3 and bottom[stroke] - top[stroke] < TALLEST_MARK and stroke not in homes
    }

    cuts = [0]
    for (before, first), (after, last) in pairwise(zip(at, homes, strict=True)):
        lifts = [stroke for stroke in range(first + 1, last + 1) if stroke not in marks]
        cuts.append(jumps[max(lifts, key=gaps.__getitem__)] if lifts else (before + after + 1) // 2)

    # Only at a cut, or where a mark begins or ends, can the ink pass to another letter.
    owners: list[int] = []
    edges: list[float] = []
    for frame in sorted({*cuts, *[jumps[mark + side] for mark in marks for side in (0, 1)]} - {jumps[-1]}):
        owner = marks.get(bisect_right(jumps, frame) - 1, bisect_right(cuts, frame) - 1)
        if not owners or owner != owners[-1]:
            owners.append(owner)
            edges.append(frames.first_point.item(frame))
    spans: list[tuple[tuple[float, float], ...]] = [()] * len(spikes)
    for owner, span in zip(owners, pairwise([*edges, float(len(piece.trace.points))]), strict=True):
        spans[owner] += (span,)
    return [
        Letter(spike.symbol, spike.confidence, own, spike.starts_word) for spike, own in zip(spikes, spans, strict=True)
    ]


def _taker(piece: Piece, spikes: list[Spike], at: list[int], middle: float) -> int:
    """The letter that a mark centred on x = `middle` belongs to. `at` holds the spikes' frames."""
    distances = [
        abs(piece.frames.positions.item(frame).real - middle) - MARK_REACH * (spike.symbol in DOTTED_OR_CROSSED)
        for frame, spike in zip(at, spikes, strict=True)
    ]
    return distances.index(min(distances))
