"""The matcher `gmm`: a universal background mixture over point features, with its means adapted to each writer.

After Schlapbach, Liwicki and Bunke (2008), scored with the background's own alignment of the frames.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from wid_stream import Fit, Floats, Matcher, ModelFiles, Piece, hookimpl

RELEVANCE = 16.0  # the frames that a component needs before the writer's mean outweighs the background's
PRIOR_WRITERS = 2.0  # how many writers' worth of trust the shipped means get against the site's


def point_features(pieces: Sequence[Piece]) -> Floats:
    """(frames, 16), piece after piece: direction here and two frames either side, turn, position, pen and slowness."""
    values = np.concatenate([piece.frames.values for piece in pieces]).T
    features = np.zeros((16, len(values.T)), dtype=np.float32)
    features[:2] = (values[:2] + values[2:4]) / 2
    features[2:4, 2:], features[4:6, :-2] = features[:2, :-2], features[:2, 2:]
    seams = np.array(_bounds(pieces)[1:-1], dtype=int)[:, None]
    features[2:4, seams + np.array([0, 1])] = features[4:6, seams - np.array([1, 2])] = 0  # every piece has two frames
    features[6:10] = values[4:8]
    features[10:15] = 0.3 * values[8:13]
    features[15] = np.concatenate([piece.frames.slowness for piece in pieces])
    return features.T


def _bounds(pieces: Sequence[Piece]) -> list[int]:
    return [0, *accumulate(len(piece.frames) for piece in pieces)]


class Gmm:
    """A statistic is (components, 1 + features): each component's frames, then their summed offsets from it."""

    name = "gmm"

    def __init__(self, models: Path | None = None) -> None:
        self.files = ModelFiles(Path(__file__).parent / "models", models, "gmm.npz")

    @property
    def version(self) -> str:
        return self.files.version

    @cached_property
    def shape(self) -> tuple[int, int]:
        components, features = self.files.arrays["means"].shape
        return components, features + 1

    @property
    def width(self) -> int:
        return self.shape[0] * self.shape[1]

    @cached_property
    def _log_density(self) -> Floats:
        """Every component's log density, as one matrix to apply to [1, x, x²]."""
        means, deviations, weights = (self.files.arrays[name] for name in ("means", "deviations", "weights"))
        constant = np.log(weights) - (np.log(deviations) + (means / deviations) ** 2 / 2).sum(axis=1)
        return np.ascontiguousarray(np.c_[constant, means / deviations**2, -0.5 / deviations**2].T)

    def statistic(self, pieces: Sequence[Piece]) -> Floats:
        features = point_features(pieces).T
        powers = np.concatenate([np.ones_like(features[:1]), features, np.square(features)])
        components, values = self.shape
        sums, ones = np.empty((len(pieces), values, components), dtype=np.float32), np.ones(components, np.float32)
        # Piece by piece, so that the (frames, components) table stays in the processor's cache.
        for row, (start, stop) in zip(sums, pairwise(_bounds(pieces)), strict=True):
            shares = powers[:, start:stop].T @ self._log_density
            shares -= shares[np.arange(stop - start), shares.argmax(axis=1), None]  # three times as fast as `max`
            np.exp(shares.clip(-30, 0, out=shares), out=shares)  # the floor avoids slow subnormal numbers
            np.matmul(powers[:values, start:stop] / (shares @ ones), shares, out=row)
        sums[:, 1:] -= sums[:, :1] * self.files.arrays["means"].T.copy()
        sums[:, 1:] /= self.files.arrays["deviations"].T.copy()
        return sums.transpose(0, 2, 1).reshape(len(pieces), -1)

    def fit(self, writers: Sequence[Floats]) -> Fit:
        """Move the background to the site, whose pens and language everyone there shares."""
        shift = np.zeros_like(self.files.arrays["means"])
        trust = np.full((len(shift), 1), PRIOR_WRITERS, dtype=np.float32)
        for pieces in writers:
            sums = pieces.sum(axis=0).reshape(self.shape)
            shift += sums[:, 1:] / (sums[:, :1] + RELEVANCE)
            trust += sums[:, :1] / (sums[:, :1] + RELEVANCE)
        return {"shift": shift / trust}

    def project(self, fit: Fit, sums: Floats) -> Floats:
        """(n, features + 2, components): the adapted means, their squared length, and the frames."""
        components, values = self.shape
        sums = sums.reshape(-1, *self.shape).transpose(0, 2, 1)
        rows = np.empty((len(sums), values + 1, components), dtype=np.float32)
        means, frames = rows[:, :-2], rows[:, -1:]
        means[:], frames[:] = sums[:, 1:], sums[:, :1]
        means -= frames * fit["shift"].T.copy()
        means /= frames + RELEVANCE
        np.einsum("nfk,nfk->nk", means, means, out=rows[:, -2])
        return rows

    def score(self, fit: Fit, probes: Floats, profiles: Floats) -> Floats:
        """The cosine between the two sides' shifts from the background, over the components that the probe uses.

        It ranks as the likelihood ratio does, and means the same for an ordinary hand as for an unusual one.
        """
        frames = probes[:, -1]
        weights = frames + RELEVANCE
        offsets = probes[:, :-2] * weights[:, None]
        agreement = offsets.reshape(len(probes), -1) @ profiles[:, :-2].reshape(len(profiles), -1).T
        own = np.vecdot(probes[:, -2], np.square(weights) / (frames + 1))[:, None]
        cosines: Floats = agreement / np.sqrt(own * (frames @ profiles[:, -2].T) + 1e-9)
        return cosines


@hookimpl
def register_matchers(models: Path | None) -> list[Matcher]:
    return [Gmm(models)]
