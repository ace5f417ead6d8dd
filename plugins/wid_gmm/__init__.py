"""The matcher `gmm`: a universal background mixture over point features, with its means adapted to each writer.

After Schlapbach, Liwicki and Bunke (2008), scored with the background's own alignment of the frames.
"""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from wid_stream import Fit, Floats, Matcher, ModelFiles, Piece, hookimpl

RELEVANCE = 16.0  # the frames that a component needs before the writer's mean outweighs the background's
PRIOR_WRITERS = 2.0  # how many writers' worth of trust the shipped means get against the site's


def point_features(piece: Piece) -> Floats:
    """(frames, 16): direction here and two frames either side, turn, position, pen state and slowness."""
    values = piece.frames.values
    features = np.zeros((len(values), 16), dtype=np.float32)
    features[:, :2] = (values[:, :2] + values[:, 2:4]) / 2
    features[2:, 2:4], features[:-2, 4:6] = features[:-2, :2], features[2:, :2]
    features[:, 6:10] = values[:, 4:8]
    features[:, 10:15] = 0.3 * values[:, 8:13]
    features[:, 15] = piece.frames.slowness
    return features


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
        sums = np.empty((len(pieces), *self.shape), dtype=np.float32)
        for row, piece in zip(sums, pieces, strict=True):
            features = point_features(piece)
            powers = np.concatenate([np.ones_like(features[:, :1]), features, features**2], axis=1)
            shares = powers @ self._log_density
            shares -= shares.max(axis=1, keepdims=True)
            np.exp(np.maximum(shares, -30, out=shares), out=shares)  # the floor avoids slow subnormal numbers
            np.matmul(shares.T, powers[:, : self.shape[1]] / shares.sum(axis=1, keepdims=True), out=row)
        sums[..., 1:] -= sums[..., :1] * self.files.arrays["means"]
        sums[..., 1:] /= self.files.arrays["deviations"]
        return sums.reshape(len(pieces), -1)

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
        """(n, components, features + 2): the adapted means, their squared length, and the frames."""
        sums = sums.reshape(-1, *self.shape)
        frames = sums[..., :1]
        means = (sums[..., 1:] - frames * fit["shift"]) / (frames + RELEVANCE)
        return np.concatenate([means, np.einsum("nkf,nkf->nk", means, means)[..., None], frames], axis=-1)

    def score(self, fit: Fit, probes: Floats, profiles: Floats) -> Floats:
        """The cosine between the two sides' shifts from the background, over the components that the probe uses.

        It ranks as the likelihood ratio does, and means the same for an ordinary hand as for an unusual one.
        """
        frames = probes[..., -1]
        offsets = probes * (frames + RELEVANCE)[..., None]
        offsets[..., -2:] = 0
        agreement = offsets.reshape(len(probes), -1) @ profiles.reshape(len(profiles), -1).T
        own = (probes[..., -2] * np.square(frames + RELEVANCE) / (frames + 1)).sum(axis=1, keepdims=True)
        cosines: Floats = agreement / np.sqrt(own * (frames @ profiles[..., -2].T) + 1e-9)
        return cosines


@hookimpl
def register_matchers(models: Path | None) -> list[Matcher]:
    return [Gmm(models)]
