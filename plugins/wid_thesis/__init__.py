"""The matcher `thesis`: the published method, over the shapes of letters."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from wid_stream import Floats, Matcher, ModelFiles, Piece, PrototypeMatcher, hookimpl
from wid_thesis.shapes import letter_shapes


class Thesis(PrototypeMatcher):
    name = "thesis"
    beta = 1.0

    def __init__(self, models: Path | None = None) -> None:
        super().__init__(ModelFiles(Path(__file__).parent / "models", models, "thesis.npz"))

    def describe(self, pieces: Sequence[Piece]) -> Floats:
        return np.concatenate([letter_shapes(piece) for piece in pieces if piece.letters])


@hookimpl
def register_matchers(models: Path | None) -> list[Matcher]:
    return [Thesis(models)]
