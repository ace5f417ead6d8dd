"""Adapts the back end of `style`: what it assumes of how a hand varies, before it has seen who is enrolled."""

from collections.abc import Sequence
from io import BytesIO

import numpy as np

from wid_neural.hand_network import HandNetwork
from wid_neural.style import Style
from wid_neural.whitening import site_mean, site_within
from wid_stream.arrays import Floats
from wid_stream.engine.toolkit import Toolkit
from wid_stream.lab.trials import Writer

STRETCH = 16  # pieces: about a paragraph
DRIFT_WEIGHT = 4.0  # of how a writer's paragraphs differ, beside how their pieces do


def adapted_back_end(toolkit: Toolkit, writers: Sequence[Writer]) -> dict[str, bytes]:
    """Each network's new .npz, by name. There are none if the toolkit lacks `style`."""
    files = {}
    for matcher, own in zip(toolkit.matchers, toolkit.columns, strict=True):
        if isinstance(matcher, Style):
            pieces = [[*writer.enrolled, *writer.passages[0]] for writer in writers]
            statistics = [np.array([each.values[own] for each in ink]) for ink in pieces]
            for network, columns in matcher.parts:
                prior = _prior(network, [each[:, columns] for each in statistics])
                np.savez(content := BytesIO(), allow_pickle=False, **prior)
                files[f"{network.name}.npz"] = content.getvalue()
    return files


def _prior(network: HandNetwork, writers: Sequence[Floats]) -> dict[str, Floats]:
    """The installed `shifts` stay whole, since a site's own ink seldom shows what other devices do."""
    layout, installed = network.layout, network.files.arrays
    offsets = []
    for pieces in writers:
        stretches = np.array([each.sum(axis=0) for each in np.array_split(pieces, max(len(pieces) // STRETCH, 2))])
        offsets.append(layout.means(stretches) - layout.means(pieces.sum(axis=0)))
    rows = np.concatenate(offsets)
    drift = rows.T @ rows / (len(rows) - len(writers))
    return {
        "mean": site_mean(layout, installed, writers)[0],
        "within": site_within(layout, installed, writers),
        "shifts": installed["shifts"] + DRIFT_WEIGHT * drift,
    }
