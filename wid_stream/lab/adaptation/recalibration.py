"""Adapts the calibration, by a few corrections to the installed weights.

Fitted afresh, the weights would forget all that a site cannot show, such as how other numbers of writers behave.
"""

from collections.abc import Sequence

import numpy as np

from wid_stream.arrays import Floats
from wid_stream.engine.calibration import CONDITIONS, fit_weights
from wid_stream.lab.outcomes import Outcome
from wid_stream.lab.trials import Trial

TRUST = 0.5  # in the installed weights, as a number of writers
NEAR_MISSES = (0.9, 0.95, 0.99)  # quantiles of the strangers' best log odds
MARGIN = 0.25  # log odds, since those quantiles are not the same for the next writers


def corrected(weights: Floats, trials: Sequence[Trial], writers: int) -> Floats:
    """The weights, with each score's scaled and an offset added, as far as this many writers' trials call for."""
    terms = len(weights) // CONDITIONS
    scalings = np.eye(terms).repeat(CONDITIONS, axis=1) * weights
    corrections = np.vstack([scalings, _offset(weights)]).T
    features, priors, truths = map(np.array, zip(*trials, strict=True))
    amounts = fit_weights(features @ corrections, priors + features @ weights, truths, ridge=TRUST / writers)
    changed: Floats = weights + corrections @ amounts
    return changed


def no_laxer(weights: Floats, before: Sequence[Outcome], after: Sequence[Outcome]) -> Floats:
    """The weights that gave `after`, lowered until strangers come no nearer to being named than they did `before`.

    A small site has too few strangers to count those who are named, so it is their near misses that must not rise.
    """
    then, now = (
        np.quantile([each.log_odds for each in own if not each.enrolled], NEAR_MISSES) for own in (before, after)
    )
    lowered: Floats = weights - max(float((now - then).max()) + MARGIN, 0) * _offset(weights)
    return lowered


def _offset(weights: Floats) -> Floats:
    """The weights that add 1 to every ratio: the constant is the last term but one."""
    offset = np.zeros(len(weights))
    offset[-2 * CONDITIONS] = 1
    return offset
