"""Fuses the matchers' scores into one log-likelihood ratio: this writer, against somebody else.

The ratio is linear in each score, and in how well the nearest other writers score. Its weights vary
with how much is written, how much is enrolled, and how many writers the site's fit has seen.
A few words have a second set of weights.
"""

from pathlib import Path

import numpy as np

from wid_stream.arrays import Floats, Ints
from wid_stream.engine.toolkit import Toolkit
from wid_stream.plugin.model_files import ModelFiles

COHORT = 12  # the nearest profiles, against which a score is judged
SHORT_PROBE, SHORT_PROFILE = 30.0, 150.0  # characters at which each side is half as noisy as with none
FEW_WORDS, MANY_WORDS = 20, 40  # characters, between which the one set of weights gives way to the other
CONDITIONS = 6


def trained_weights(toolkit: Toolkit, models: Path | None) -> Floats | None:
    """The weights that came with the models, if they were fitted for exactly these."""
    return ModelFiles(Path(__file__).parent, models, "calibration.npz").arrays.get(toolkit.identity)


def features(
    scores: Floats, writers: Ints, sizes: Floats, characters: Ints, cohorts: Ints, site_writers: int
) -> Floats:
    """(pairs, features) from the (pairs, matchers) scores of pairs of a probe and a profile.

    `writers` and `sizes` are each pair's profile's, and `characters` its probe's. `cohorts` holds, for each
    pair, the indices of its probe's pairs with the nearest profiles.
    """
    others = writers[:, None] != writers[cohorts]
    count = others.sum(axis=1, keepdims=True)
    trust = count / (count + 3)
    nearest = (others[:, None] @ scores.take(cohorts, axis=0))[:, 0] * (trust / np.maximum(count, 1))
    terms = np.concatenate([scores, nearest, trust**0, trust], axis=1)
    brief, thin = SHORT_PROBE / (SHORT_PROBE + characters), SHORT_PROFILE / (SHORT_PROFILE + sizes)
    conditions = np.ones((len(scores), CONDITIONS))
    conditions[:, 1], conditions[:, 2], conditions[:, 3] = brief, brief**2, 2 / (max(site_writers, 1) + 2)
    conditions[:, 4], conditions[:, 5] = thin, thin * brief
    products: Floats = (terms[:, :, None] @ conditions[:, None]).reshape(len(scores), terms.shape[1] * CONDITIONS)
    return products


def ratios(table: Floats, characters: Ints, weights: Floats) -> Floats:
    """(pairs,) from their features and their probes' characters."""
    each = table @ np.atleast_2d(weights).T
    many = np.clip((characters - FEW_WORDS) / (MANY_WORDS - FEW_WORDS), 0, 1)
    blended: Floats = (1 - many) * each[:, 0] + many * each[:, -1]
    return blended


def fit_weights(trials: Floats, offsets: Floats, truths: Ints) -> Floats:
    """(2, features): for a few words, and for more.

    `trials` is (trials, candidates, features), `offsets` holds each candidate's log prior odds, which are
    -inf for padding, and `truths` holds the true candidate, or -1 for a stranger.

    A matcher with a negative weight serves only to correct the others. On a few words its noise outweighs
    that, so there it is left out.
    """
    weights = _regress(trials, offsets, truths)
    usual = trials[np.isfinite(offsets)].mean(axis=0).reshape(-1, CONDITIONS)[-2]  # the conditions, times 1
    telling = weights.reshape(-1, CONDITIONS)[: len(weights) // CONDITIONS // 2 - 1] @ usual > 0
    used = np.r_[telling, telling, True, True].repeat(CONDITIONS)
    return np.array([weights if telling.all() else _regress(trials * used, offsets, truths), weights])


def _regress(trials: Floats, offsets: Floats, truths: Ints, ridge: float = 2e-4) -> Floats:
    """Multinomial logistic regression over the candidates and "nobody enrolled", by Newton's method."""
    scale = np.sqrt(np.square(trials).mean(axis=(0, 1))) + 1e-9
    trials = np.pad(trials / scale, ((0, 0), (0, 1), (0, 0)))
    offsets = np.pad(offsets, ((0, 0), (0, 1)))
    flat, wanted = trials.reshape(-1, len(scale)), trials[np.arange(len(trials)), truths].mean(axis=0)

    def loss(weights: Floats) -> float:
        return float(
            np.logaddexp.reduce(trials @ weights + offsets, axis=1).mean() - (wanted - ridge / 2 * weights) @ weights
        )

    weights = np.zeros(len(scale))
    for _ in range(60):
        odds = trials @ weights + offsets
        chances = np.exp(odds - np.logaddexp.reduce(odds, axis=1, keepdims=True))
        expected = np.einsum("tc,tcf->tf", chances, trials)
        curvature = ((flat.T * chances.ravel()) @ flat - expected.T @ expected) / len(trials)
        slope = expected.mean(axis=0) - wanted + ridge * weights
        step = np.linalg.solve(curvature + ridge * np.eye(len(scale)), slope)
        if step @ slope < 1e-7:
            break
        before = loss(weights)
        while loss(weights - step) > before:
            step /= 2
        weights -= step
    unscaled: Floats = weights / scale
    return unscaled
