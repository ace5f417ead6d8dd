"""A network that describes a hand at every step of the ink, and how its outputs are pooled."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wid_neural.network import Network
from wid_stream import Floats, Frames, Piece

TYPICAL_STEPS = 50  # in one piece


class Layout(NamedTuple):
    """How many outputs of each kind the style network has at each step. Its file states them.

    Traits are simply averaged. The other outputs say which kind of shape the network sees, and in what manner that
    shape is made. Averaging the manner within each shape compares like with like.
    """

    traits: int
    shapes: int
    manners: int

    @property
    def pooled(self) -> int:
        """The number of values that describe a hand."""
        return self.traits + self.shapes * self.manners

    def activated(self, outputs: Floats) -> Floats:
        """The network's (steps, outputs), changed in place: no trait is negative, and each step's shapes sum to 1."""
        traits, shapes = outputs[:, : self.traits], outputs[:, self.traits : -self.manners]
        np.maximum(traits, 0, out=traits)
        odds = np.exp(shapes)
        np.divide(odds, odds.sum(axis=1, keepdims=True), out=shapes)
        return outputs

    def summed(self, steps: Floats) -> Floats:
        """One piece's statistic: the sums over its steps, then their number."""
        traits, shapes, manners = (
            steps[:, : self.traits],
            steps[:, self.traits : -self.manners],
            steps[:, -self.manners :],
        )
        return np.concatenate([traits.sum(axis=0), (shapes.T @ manners).ravel(), [len(steps)]], dtype=np.float32)

    def means(self, sums: Floats) -> Floats:
        """(..., pooled) from statistics. The root makes a rare trait about as noisy as a common one."""
        means = sums[..., :-1] / np.maximum(sums[..., -1:], 1)
        means[..., : self.traits] = np.sqrt(np.maximum(means[..., : self.traits], 0) + 1e-3)
        return means

    def within_writer_scatter(self, writers: Sequence[Floats]) -> tuple[Floats, int]:
        """How the pieces of one writer differ, summed over the writers, and its degrees of freedom."""
        offsets = [
            (self.means(own) - self.means(own.sum(axis=0))) * np.sqrt(own[:, -1:] / TYPICAL_STEPS) for own in writers
        ]
        rows = np.concatenate([np.empty((0, self.pooled), dtype=np.float32), *offsets])
        return rows.T @ rows, len(rows) - len(writers)


def style_inputs(frames: Frames) -> Floats:
    """(frames, features): the shape of the ink, and how slowly each part was written."""
    return np.concatenate([frames.values, 2 * frames.slowness[:, None]], axis=1)


class HandNetwork(Network):
    """The network in `<name>.onnx`, with the arrays that its user needs beside it."""

    def __init__(self, models: Path | None, name: str, arrays: str, adapted: Mapping[str, bytes] | None = None) -> None:
        super().__init__(models, f"{name}.onnx", arrays, adapted=adapted)
        self.name = name

    @cached_property
    def layout(self) -> Layout:
        return Layout(*(int(self.metadata[field]) for field in Layout._fields))

    def steps(self, pieces: Sequence[Piece]) -> list[Floats]:
        """Each piece's (steps, outputs). They stay in its `features` under the network's name, for the next user."""
        if new := [piece for piece in pieces if self.name not in piece.features]:
            outputs, places = self.run([style_inputs(piece.frames) for piece in new])
            outputs = self.layout.activated(outputs)
            for piece, place in zip(new, places, strict=True):
                piece.features[self.name] = outputs[place]
        return [piece.features[self.name] for piece in pieces]

    def statistic(self, pieces: Sequence[Piece]) -> Floats:
        """(pieces, layout.pooled + 1)"""
        return np.array([self.layout.summed(steps) for steps in self.steps(pieces)])
