"""Prototypes: those that a matcher ships with, or new ones by k-means."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from wid_stream.arrays import Floats, Ints
from wid_stream.errors import UserError
from wid_stream.lab.methods.characters import Characters
from wid_stream.letters.matcher import PrototypeMatcher

ANY_LETTER = ""
SURE = 0.6  # letters read with less confidence shape no prototype
MOST_EXAMPLES = 5000  # of one letter
PRIOR_EXAMPLES = 10  # how many examples' worth of trust a letter's variance gets against one prototype's


class Prototypes(NamedTuple):
    """Those of one letter."""

    centres: Floats
    deviations: Floats
    usage: Floats


Codebook = dict[str, Prototypes]


def shipped_codebook(matcher: PrototypeMatcher) -> Codebook:
    centres, usage = matcher.files.arrays["prototypes"], matcher.files.arrays["usage"]
    return {
        symbol: Prototypes(centres[index], np.ones_like(centres[index]), usage[index])
        for symbol, index in matcher.alphabet.items()
    }


def k_means(rows: Floats, count: int, random: Generator) -> tuple[Floats, Ints]:
    """The centres, and the cluster of each row."""
    try:
        from sklearn.cluster import KMeans
    except ImportError:
        raise UserError('new prototypes need scikit-learn; in the source folder: pip install ".[evaluate]"') from None
    clusters = KMeans(count, n_init=1, random_state=int(random.integers(2**31))).fit(rows)
    return clusters.cluster_centers_, clusters.labels_


def learn_codebook(characters: Characters, counts: Mapping[str, int]) -> Codebook:
    """`counts` gives the prototypes wanted for each letter, or for `ANY_LETTER`. A rare letter gets fewer."""
    random, codebook = np.random.default_rng(0), {}
    for symbol, count in counts.items():
        own = (characters.confidences > SURE) & ((characters.symbols == symbol) | (symbol == ANY_LETTER))
        if own.any():
            rows = characters.rows[random.permutation(np.flatnonzero(own))[: max(MOST_EXAMPLES, 40 * count)]]
            codebook[symbol] = _prototypes(rows, *k_means(rows, min(count, max(len(rows) // 2, 1)), random))
    if not codebook:
        raise UserError("no letter was read surely enough to learn prototypes from")
    return codebook


def _prototypes(rows: Floats, centres: Floats, clusters: Ints) -> Prototypes:
    """Variances only: a cluster has far too few examples for a full covariance."""
    members = (clusters == np.arange(len(centres))[:, None]).astype(rows.dtype)
    squares, sizes = np.square(rows - centres[clusters]), members.sum(axis=1)
    # The floor is for values that never vary, such as the pen's state at a letter's first point.
    pooled = squares.mean(axis=0) + 0.01 * squares.mean() + 1e-6
    variances = (members @ squares + PRIOR_EXAMPLES * pooled) / (sizes[:, None] + PRIOR_EXAMPLES)
    return Prototypes(centres, np.sqrt(variances), sizes / len(rows))
