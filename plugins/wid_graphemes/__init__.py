"""The recognizer `graphemes`: it needs no alphabet, and cuts ink into parts of about a letter's length."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from wid_stream import Letter, Piece, Recognizer, hookimpl

SYMBOL = "•"
SHORTEST, LONGEST = 12, 32  # frames; a Latin letter has about 16


def graphemes(piece: Piece) -> list[Letter]:
    """Cut where the pen lifts, or turns upward at the foot of a stroke."""
    frames = piece.frames
    rising = np.diff(frames.positions.imag) < 0
    turns = {*(np.flatnonzero(rising[1:] & ~rising[:-1]) + 2).tolist(), *frames.bounds.tolist()}
    cuts = [0]
    for frame in range(SHORTEST, len(frames) - SHORTEST // 2):
        if frame - cuts[-1] >= (SHORTEST if frame in turns else LONGEST):
            cuts.append(frame)
    edges = [*frames.first_point[cuts].tolist(), len(piece.trace.points)]
    return [Letter(SYMBOL, 1.0, (span,)) for span in pairwise(edges)] if len(frames) >= SHORTEST // 2 else []


class Graphemes:
    name = "graphemes"
    version = "1"

    def recognize(self, pieces: Sequence[Piece]) -> list[list[Letter]]:
        return [graphemes(piece) for piece in pieces]


@hookimpl
def register_recognizers() -> list[Recognizer]:
    return [Graphemes()]
