"""The matcher `style`: a learned description of the hand, which needs no letters and so no language."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from wid_neural.network import Network
from wid_neural.skimming import RoughProducts
from wid_stream import Fit, Floats, Frames, Piece

# At each step the network gives traits, which are averaged, and says which kind of shape it sees
# and how that shape is made. Averaging the manner within each shape compares like with like.
TRAITS, SHAPES, MANNERS = 256, 32, 16
POOLED = TRAITS + SHAPES * MANNERS
TYPICAL_STEPS = 50
PRIOR_PIECES = 500  # how many pieces' worth of trust the shipped covariance gets against the site's
PRIOR_WRITERS = 2.0
RIDGE = 0.08
BAND = 192  # columns of the whitening that are applied at once


def style_inputs(frames: Frames) -> Floats:
    return np.concatenate([frames.values, 2 * frames.slowness[:, None]], axis=1)


def style_steps(network: Network, pieces: Sequence[Piece]) -> list[Floats]:
    """Each piece's (steps, TRAITS + SHAPES + MANNERS), kept on the piece for the next matcher."""
    if new := [piece for piece in pieces if "style" not in piece.features]:
        outputs, places = network.run([style_inputs(piece.frames) for piece in new])
        np.maximum(outputs[:, :TRAITS], 0, out=outputs[:, :TRAITS])
        shapes = np.exp(outputs[:, TRAITS:-MANNERS])
        outputs[:, TRAITS:-MANNERS] = shapes / shapes.sum(axis=1, keepdims=True)
        for piece, place in zip(new, places, strict=True):
            piece.features["style"] = outputs[place]
    return [piece.features["style"] for piece in pieces]


def pooled(sums: Floats) -> Floats:
    means = sums[..., :-1] / np.maximum(sums[..., -1:], 1)
    means[..., :TRAITS] = np.sqrt(np.maximum(means[..., :TRAITS], 0) + 1e-3)
    return means


def within_writer_scatter(writers: Sequence[Floats]) -> tuple[Floats, int]:
    """How the pieces of one writer differ, summed over the writers, and its degrees of freedom."""
    offsets = [(pooled(own) - pooled(own.sum(axis=0))) * np.sqrt(own[:, -1:] / TYPICAL_STEPS) for own in writers]
    rows = np.concatenate([np.empty((0, POOLED), dtype=np.float32), *offsets])
    return rows.T @ rows, len(rows) - len(writers)


class Style(Network):
    """A statistic is the pooled sums, then the number of steps."""

    name = "style"
    width = POOLED + 1

    def __init__(self, models: Path | None = None) -> None:
        super().__init__(models, "style.onnx", "style.npz")

    def statistic(self, pieces: Sequence[Piece]) -> Floats:
        sums = np.empty((len(pieces), self.width), dtype=np.float32)
        for row, steps in zip(sums, style_steps(self, pieces), strict=True):
            row[:TRAITS] = steps[:, :TRAITS].sum(axis=0)
            row[TRAITS:-1] = (steps[:, TRAITS:-MANNERS].T @ steps[:, -MANNERS:]).ravel()
            row[-1] = len(steps)
        return sums

    def fit(self, writers: Sequence[Floats]) -> Fit:
        """Centre on the site's writers, and play down whatever varies within one writer's ink."""
        prior = self.files.arrays
        scatter, freedom = within_writer_scatter(writers)
        within = (scatter + PRIOR_PIECES * prior["within"]) / (freedom + PRIOR_PIECES)
        spread = np.diag(within)
        whitening = np.linalg.inv(np.linalg.cholesky(within + RIDGE * np.diag(spread + 0.1 * spread.mean()))).T
        total = sum((pooled(own.sum(axis=0)) for own in writers), PRIOR_WRITERS * prior["mean"])
        return {"mean": total / (len(writers) + PRIOR_WRITERS), "whitening": np.ascontiguousarray(whitening)}

    def project(self, fit: Fit, sums: Floats) -> Floats:
        offsets, whitening = pooled(sums) - fit["mean"], fit["whitening"]
        # The whitening is triangular, and this spares most of its zeros.
        bands = [offsets[:, :end] @ whitening[:end, end - BAND : end] for end in range(BAND, POOLED + 1, BAND)]
        rows = np.concatenate(bands, axis=1)
        directions: Floats = rows / np.sqrt(np.vecdot(rows, rows))[:, None]
        return directions

    def score(self, fit: Fit, probes: Floats, profiles: Floats) -> Floats:
        return probes @ profiles.T

    def rough_scorer(self, fit: Fit, profiles: Floats) -> RoughProducts:
        return RoughProducts(profiles)
