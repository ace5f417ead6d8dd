"""Fuses the matchers' scores into one log-likelihood ratio: this writer, against somebody else.

The ratio is linear in each score, and in how widely the nearest other writers' scores are spread. Its weights
vary with how much is written, how much is enrolled, and how many writers the site's fit has seen.
"""

from pathlib import Path

import numpy as np

from wid_stream.arrays import Flags, Floats, Ints
from wid_stream.engine.toolkit import Toolkit
from wid_stream.plugin.model_files import ModelFiles

COHORT = 12  # the nearest profiles, against which a score is judged
SHORT_PROBE, SHORT_PROFILE = 30.0, 150.0  # characters at which each side is half as noisy as with none
TINY_SITE, SMALL_SITE = 2, 20  # writers at which the site's fit has half learned its centre, and its spread
CONDITIONS = 7
SURE_RATIO = 7.0  # a log-likelihood ratio, before the cohort is considered, that strangers hardly ever reach


def trained_weights(toolkit: Toolkit, models: Path | None) -> Floats | None:
    """The weights that came with the models, if they were fitted for exactly these."""
    return ModelFiles(Path(__file__).parent, models, "calibration.npz").arrays.get(toolkit.identity)


def conditions_of(characters: Ints, sizes: Floats, site_writers: int) -> Floats:
    """(pairs, CONDITIONS), with which the weights vary, from the characters in each pair's probe and profile."""
    brief, thin = SHORT_PROBE / (SHORT_PROBE + characters), SHORT_PROFILE / (SHORT_PROFILE + sizes)
    conditions = np.ones((len(sizes), CONDITIONS))
    conditions[:, 1], conditions[:, 2], conditions[:, 3], conditions[:, 4] = brief, brief**2, thin, thin * brief
    conditions[:, 5:] = [half / (half + max(site_writers, 1)) for half in (TINY_SITE, SMALL_SITE)]
    return conditions


def features(
    scores: Floats, writers: Ints, cohorts: Ints, conditions: Floats, weights: Floats | None, references: Flags
) -> Floats:
    """(pairs, features) from the (pairs, matchers) scores of pairs of a probe and a profile.

    `writers` are each pair's profile's. `cohorts` holds, for each pair, the indices of its probe's pairs with the
    nearest profiles. Given `weights`, profiles that both match beyond doubt are not taken for each other's rivals:
    they are one hand under two names. Nor is such a profile the rival of reference ink, whose pairs `references` marks.
    """
    terms = np.ones((len(scores), scores.shape[1] + 2))
    terms[:, :-2] = scores
    rivals = writers[:, None] != writers[cohorts]
    if weights is not None:
        sure = np.vecdot(terms[:, :-1], conditions @ weights.reshape(-1, CONDITIONS)[:-1].T) > SURE_RATIO
        rivals &= ~((sure | references)[:, None] & sure[cohorts])
    terms[:, -1] = _spread(scores[:, 0].take(cohorts), rivals)
    products: Floats = (terms[:, :, None] @ conditions[:, None]).reshape(len(scores), terms.shape[1] * CONDITIONS)
    return products


def _spread(scores: Floats, counted: Flags) -> Floats:
    """The standard deviation of the counted scores in each row, drawn towards 0 where they are few."""
    count = counted.sum(axis=1)
    offsets = (scores - (np.vecdot(scores, counted) / np.maximum(count, 1))[:, None]) * counted
    spread: Floats = np.sqrt(np.vecdot(offsets, offsets) / np.maximum(count - 1, 1)) * count / (count + 3)
    return spread


def fit_weights(trials: Floats, offsets: Floats, truths: Ints, ridge: float = 2e-4) -> Floats:
    """(features,) by multinomial logistic regression over the candidates and "nobody enrolled", with Newton's method.

    `trials` is (trials, candidates, features), `offsets` holds each candidate's log prior odds, which are
    -inf for padding, and `truths` holds the true candidate, or -1 for a stranger.
    """
    count, candidates, width = trials.shape
    scale = np.sqrt(np.square(trials).mean(axis=(0, 1), dtype=float)) + 1e-9
    rows = trials.reshape(-1, width) / scale
    present = np.isfinite(offsets).ravel()
    wanted = rows.reshape(trials.shape)[truths >= 0, truths[truths >= 0]].sum(axis=0) / count

    def odds_and_total(weights: Floats) -> tuple[Floats, Floats]:
        odds = (rows @ weights).reshape(count, candidates) + offsets
        top = odds.max(axis=1, initial=0)
        return odds, top + np.log(np.exp(-top) + np.exp(odds - top[:, None]).sum(axis=1))

    def loss(weights: Floats) -> float:
        return float(odds_and_total(weights)[1].mean() - (wanted - ridge / 2 * weights) @ weights)

    weights = np.zeros(width)
    for _ in range(60):
        odds, total = odds_and_total(weights)
        chances = np.exp(odds - total[:, None])
        expected = (chances[:, None] @ rows.reshape(trials.shape))[:, 0]
        weighted = rows[present] * np.sqrt(chances.ravel()[present, None])
        curvature = (weighted.T @ weighted - expected.T @ expected) / count
        slope = expected.mean(axis=0) - wanted + ridge * weights
        step = np.linalg.solve(curvature + ridge * np.eye(width), slope)
        if step @ slope < 1e-7:
            break
        before = loss(weights)
        while loss(weights - step) > before:
            step /= 2
        weights -= step
    unscaled: Floats = weights / scale
    return unscaled
