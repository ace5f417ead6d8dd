"""The matcher `style`: a learned description of the hand, which needs no letters and so no language."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from wid_neural.hand_network import HandNetwork
from wid_neural.skimming import RoughProducts
from wid_neural.whitening import directions, fit_whitening
from wid_stream import Fit, Floats, ModelFiles, Piece

# `style` has learned from ink much as it was written, and sees fine detail. `robust` has learned from ink that apps
# and devices have altered, and sees what survives them. They err on different writers.
NETWORKS = ("style", "robust")


class Style:
    """A statistic holds each network's pooled outputs. The score is the mean of their cosines after whitening."""

    name = "style"

    def __init__(self, models: Path | None = None, adapted: Mapping[str, bytes] | None = None) -> None:
        self.models = models
        self.networks = [HandNetwork(models, name, f"{name}.npz", adapted) for name in NETWORKS]

    def with_files(self, files: Mapping[str, bytes]) -> Style:
        return Style(self.models, files)

    @property
    def version(self) -> str:
        return ".".join(network.version for network in self.networks)

    @property
    def files(self) -> list[ModelFiles]:
        return [network.files for network in self.networks]

    @cached_property
    def parts(self) -> list[tuple[HandNetwork, slice]]:
        """Each network, with its columns in a statistic."""
        bounds = accumulate((network.layout.pooled + 1 for network in self.networks), initial=0)
        return [(network, slice(*span)) for network, span in zip(self.networks, pairwise(bounds), strict=True)]

    @property
    def width(self) -> int:
        return sum(network.layout.pooled + 1 for network in self.networks)

    def statistic(self, pieces: Sequence[Piece]) -> Floats:
        return np.concatenate([network.statistic(pieces) for network in self.networks], axis=1)

    def fit(self, writers: Sequence[Floats]) -> Fit:
        fit: dict[str, Floats] = {}
        for network, columns in self.parts:
            mean, whitening = fit_whitening(network.layout, network.files.arrays, [own[:, columns] for own in writers])
            fit |= {f"{network.name} mean": mean, f"{network.name} whitening": whitening}
        return fit

    def project(self, fit: Fit, sums: Floats) -> Floats:
        rows = []
        for network, columns in self.parts:
            offsets = network.layout.means(sums[:, columns]) - fit[f"{network.name} mean"]
            rows.append(directions(offsets, fit[f"{network.name} whitening"]))
        joined: Floats = np.concatenate(rows, axis=1) / len(rows) ** 0.5
        return joined

    def score(self, fit: Fit, probes: Floats, profiles: Floats) -> Floats:
        cosines: Floats = probes @ profiles.T
        return cosines

    def rough_scorer(self, fit: Fit, profiles: Floats) -> RoughProducts:
        return RoughProducts(profiles)
