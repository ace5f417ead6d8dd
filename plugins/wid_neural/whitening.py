"""Plays down whatever in a network's description says little about who is writing."""

from collections.abc import Mapping, Sequence

import numpy as np

from wid_neural.hand_network import Layout
from wid_stream import Floats

PRIOR_PIECES = 500  # how many pieces' worth of trust the shipped covariance gets against the site's
PRIOR_WRITERS = 2.0  # the same for the shipped mean
GROUP_WEIGHT, GROUP_WRITERS = 2.5, 20  # of how the site's writers differ, and how many of them earn half that weight
RIDGE = 0.15
BAND = 192  # columns of a triangular matrix that are worked on at once


def fit_whitening(layout: Layout, prior: Mapping[str, Floats], writers: Sequence[Floats]) -> tuple[Floats, Floats]:
    """The site's mean hand, and an upper triangular matrix to apply to offsets from it.

    The matrix shrinks what varies within one writer's ink, and what another day or device changes (the prior's
    `shifts`). It also shrinks the few directions in which whole groups differ, such as those who share a tablet.
    """
    within = site_within(layout, prior, writers)
    centre, offsets = site_mean(layout, prior, writers)
    spread = np.diag(within)
    groups = offsets.T @ offsets * (GROUP_WEIGHT / (len(writers) + GROUP_WRITERS))
    ridge = np.diag(RIDGE * (spread + 0.1 * spread.mean()))
    return centre, _upper_inverse(np.linalg.cholesky(within + prior["shifts"] + groups + ridge).T)


def site_within(layout: Layout, prior: Mapping[str, Floats], writers: Sequence[Floats]) -> Floats:
    """The covariance of one writer's pieces, drawn towards the prior's."""
    scatter, freedom = layout.within_writer_scatter(writers)
    return (scatter + PRIOR_PIECES * prior["within"]) / (freedom + PRIOR_PIECES)


def site_mean(layout: Layout, prior: Mapping[str, Floats], writers: Sequence[Floats]) -> tuple[Floats, Floats]:
    """The mean hand, drawn towards the prior's, and each writer's offset from it."""
    means = layout.means(np.array([own.sum(axis=0) for own in writers], np.float32).reshape(-1, layout.pooled + 1))
    centre = (means.sum(axis=0) + PRIOR_WRITERS * prior["mean"]) / (len(writers) + PRIOR_WRITERS)
    return centre, means - centre


def _upper_inverse(upper: Floats) -> Floats:
    """Band by band, which is several times as fast as numpy's inverse of a general matrix."""
    inverse = np.zeros(upper.shape, dtype=np.float32)
    for start in range(0, len(upper), BAND):
        band = slice(start, start + BAND)
        inverse[band, band] = np.linalg.inv(upper[band, band])
        inverse[:start, band] = -inverse[:start, :start] @ upper[:start, band] @ inverse[band, band]
    return inverse


def directions(offsets: Floats, whitening: Floats) -> Floats:
    """The whitened offsets, each of length 1. Going band by band spares most of the matrix's zeros."""
    bands = [offsets[:, : at + BAND] @ whitening[: at + BAND, at : at + BAND] for at in range(0, len(whitening), BAND)]
    rows = np.concatenate(bands, axis=1)
    unit: Floats = rows / np.sqrt(np.vecdot(rows, rows))[:, None]
    return unit
