"""The screen `neural`: a tiny network that tells writing from drawing, and which way is up."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from wid_neural.network import Network
from wid_neural.packing import STRIDE
from wid_stream import Look, Piece

LEAST_WRITING_ODDS = 1.0  # log odds: real arrowheads and corners are more like letters than the generated ones are
STEPS_PER_OPINION = 12  # neighbouring steps see the same ink, so they are not independent evidence


class NeuralScreen(Network):
    """At each step, output 0 is the log odds of writing, and the other eight rank the orientations."""

    name = "neural"

    def __init__(self, models: Path | None = None) -> None:
        super().__init__(models, "screen.onnx")

    def look(self, pieces: Sequence[Piece]) -> list[Look]:
        outputs, places = self.run([piece.frames.values for piece in pieces])
        looks = []
        for piece, place in zip(pieces, places, strict=True):
            odds, bounds = outputs[place, 0] - LEAST_WRITING_ODDS, piece.frames.bounds
            writing = np.add.reduceat(odds.repeat(STRIDE)[: bounds[-1]], bounds[:-1]) > 0
            looks.append(Look(writing, (odds > 0) @ outputs[place, 1:] / STEPS_PER_OPINION))
        return looks
