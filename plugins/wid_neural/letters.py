"""The matcher `letters`: the published method, with each letter described by the style network."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from wid_neural.network import Network
from wid_neural.packing import STRIDE
from wid_neural.style import style_steps
from wid_stream import Floats, Ints, Piece, PrototypeMatcher


class Letters(PrototypeMatcher):
    """Its model also holds each letter's `means`, and the `directions` in which writers differ most."""

    name = "letters"
    beta = 6.0

    def __init__(self, models: Path | None = None) -> None:
        self.network = Network(models, "style.onnx", "letters.npz")
        super().__init__(self.network.files)

    def describe(self, pieces: Sequence[Piece]) -> Floats:
        rows = []
        for piece, steps in zip(pieces, style_steps(self.network, pieces), strict=True):
            if piece.letters:
                shares = np.zeros((len(piece.letters) + 1, len(steps) * STRIDE), dtype=np.float32)
                shares[piece.owners, np.arange(len(piece.owners))] = 1
                weights = sum(shares[:-1, phase::STRIDE] for phase in range(STRIDE))
                rows.append(weights @ steps / np.maximum(np.sum(weights, axis=1, keepdims=True), 1))
        return np.concatenate(rows)

    def embed(self, descriptions: Floats, letters: Ints) -> Floats:
        return in_writer_space(descriptions - self.files.arrays["means"][letters], self.files.arrays["directions"])


def in_writer_space(offsets: Floats, directions: Floats) -> Floats:
    rows = offsets @ directions
    unit: Floats = rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)
    return unit
