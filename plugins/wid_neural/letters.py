"""The matcher `letters`: the published method, with each letter described by the network `robust`."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np

from wid_neural.hand_network import HandNetwork
from wid_neural.packing import STRIDE
from wid_stream import Floats, Ints, Piece, PrototypeMatcher


class Letters(PrototypeMatcher):
    """Its model also holds each letter's `means`, and the `directions` in which writers differ most."""

    name = "letters"
    beta = 6.0

    def __init__(self, models: Path | None = None) -> None:
        self.network = HandNetwork(models, "robust", "letters.npz")
        super().__init__(self.network.files)

    def describe(self, pieces: Sequence[Piece]) -> Floats:
        counts = [len(piece.letters) for piece in pieces]
        outputs = self.network.steps(pieces)
        rows = np.empty((sum(counts), outputs[0].shape[1]), dtype=np.float32)
        for piece, steps, count, stop in zip(pieces, outputs, counts, accumulate(counts), strict=True):
            # How many of each step's frames belong to each letter. Row 0 is for those that belong to none.
            cells = (piece.owners + 1) * len(steps) + np.arange(len(piece.owners)) // STRIDE
            weights = np.bincount(cells, minlength=(count + 1) * len(steps)).reshape(count + 1, -1)[1:]
            shares = np.divide(weights, np.maximum(weights.sum(axis=1, keepdims=True), 1), dtype=np.float32)
            np.matmul(shares, steps, out=rows[stop - count : stop])
        return rows

    def embed(self, descriptions: Floats, letters: Ints) -> Floats:
        return in_writer_space(descriptions - self.files.arrays["means"][letters], self.files.arrays["directions"])


def in_writer_space(offsets: Floats, directions: Floats) -> Floats:
    rows = offsets @ directions
    unit: Floats = rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)
    return unit
