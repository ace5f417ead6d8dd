"""What the matcher `style` assumes before it has seen a site: how a network's description of a hand varies, and why."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from wid_neural.hand_network import HandNetwork
from wid_stream.arrays import Floats
from wid_stream.cores import on_every_core
from wid_stream.ink.piece import Piece, frame_together
from wid_stream.ink.trace import Trace
from wid_stream.lab.training import augment
from wid_stream.lab.training.capture import captured
from wid_stream.lab.training.hands import Hand

PASSAGE = 100  # characters
CAPTURES, DAYS = 6, 2  # changed copies of each writer's passage
# How much each kind of variation counts, beside that between the pieces of one sitting.
CAPTURE_WEIGHT, DAY_WEIGHT, WRITER_WEIGHT = 3.0, 2.0, 1.0


def _covariance(offsets: Floats) -> Floats:
    rows = offsets.reshape(-1, offsets.shape[-1])
    return rows.T @ rows / len(rows)


def _shifts(network: HandNetwork, passage: Trace, random: Generator) -> Floats:
    """(CAPTURES + DAYS, pooled): how far each change moves the description of this passage."""
    changed = [captured([passage], random, often=1.3)[0] for _ in range(CAPTURES)]
    changed += [augment.on_another_day(passage, random, drift=1.4) for _ in range(DAYS)]
    pieces = [Piece(augment.sized_alone(trace, fewest_runs=9, least=0.4)) for trace in (passage, *changed)]
    frame_together(pieces)
    means = network.layout.means(network.statistic(pieces))
    shifts: Floats = means[1:] - means[0]
    return shifts


def style_prior(
    network: HandNetwork, writers: Sequence[Sequence[Piece]], hands: Sequence[Hand], random: Generator
) -> dict[str, np.ndarray]:
    """The arrays of the network's .npz: the mean hand, and two covariances that the whitening plays down."""
    statistics = [network.statistic(pieces) for pieces in writers]
    scatter, freedom = network.layout.within_writer_scatter(statistics)
    means = network.layout.means(np.array([own.sum(axis=0) for own in statistics]))
    passages = [hand.somewhere(PASSAGE, random) for hand in hands if hand.characters >= PASSAGE]
    draws = list(zip(passages, random.spawn(len(passages)), strict=True))
    shifts = np.array(on_every_core(lambda draw: _shifts(network, *draw), draws))
    covariance = (
        CAPTURE_WEIGHT * _covariance(shifts[:, :CAPTURES])
        + DAY_WEIGHT * _covariance(shifts[:, CAPTURES:])
        + WRITER_WEIGHT * _covariance(means - means.mean(axis=0))
    )
    return {"mean": means.mean(axis=0), "within": (scatter / freedom).astype(np.float32), "shifts": covariance}
