"""The matcher `moments`: United Moment Invariants of whole words, discretized writer by writer.

After Muda, Shamsuddin and Abraham (2010). They discretize a test word with its true writer's bins, which
gives the answer away. Here each candidate's bins are tried in turn.
"""

from collections.abc import Sequence

import numpy as np

from wid_moments.bins import Bins
from wid_moments.invariants import FEATURES, word_features
from wid_stream import Fit, Floats, Matcher, Piece, hookimpl

STEPS, STEP = 128, 1 / 16
LEVELS = (np.arange(STEPS) + 0.5) * STEP
PRIOR_WORDS = 30.0  # how many words' worth of trust the site's shares get against a writer's own


class Moments:
    """A writer's least and greatest value do not add, so a statistic is a fine histogram of each feature."""

    name = "moments"
    version = "1"
    width = FEATURES * STEPS

    def statistic(self, pieces: Sequence[Piece]) -> Floats:
        counts = np.zeros((len(pieces), FEATURES, STEPS), dtype=np.float32)
        for own, piece in zip(counts, pieces, strict=True):
            np.add.at(own, (np.arange(FEATURES), np.minimum(word_features(piece) / STEP, STEPS - 1).astype(int)), 1)
        return counts.reshape(len(pieces), self.width)

    def fit(self, writers: Sequence[Floats]) -> Fit:
        counts = np.full((FEATURES, STEPS), PRIOR_WORDS / STEPS)
        for pieces in writers:
            counts += pieces.sum(axis=0).reshape(FEATURES, STEPS)
        return {"site": counts / counts.sum(axis=1, keepdims=True)}

    def project(self, fit: Fit, sums: Floats) -> Floats:
        """(n, 2, width): the share of words at each level, and how much a word there speaks for this hand."""
        rows = np.zeros((len(sums), 2, FEATURES, STEPS), dtype=np.float32)
        for row, counts in zip(rows, sums.reshape(-1, FEATURES, STEPS), strict=True):
            if (used := counts.max(axis=0) > 0.5).any():
                words, bins = counts[0].sum(), Bins.over(LEVELS[used]).number(LEVELS)
                same_bin = bins[:, None] == bins
                own, site = counts @ same_bin, fit["site"] @ same_bin
                row[:] = counts / words, np.log((own / site + PRIOR_WORDS) / (words + PRIOR_WORDS))
        return rows.reshape(len(sums), 2, self.width)

    def score(self, fit: Fit, probes: Floats, profiles: Floats) -> Floats:
        """The mean log-likelihood ratio of a word, in each candidate's bins: that candidate against the site."""
        scores: Floats = probes[:, 0] @ profiles[:, 1].T
        return scores


@hookimpl
def register_matchers() -> list[Matcher]:
    return [Moments()]
