"""The formulas, on arrays whose last two axes are (letters, prototypes)."""

import numpy as np

from wid_stream.arrays import Floats

EPSILON = 1e-9


def mahalanobis_distances(rows: Floats, prototypes: Floats, deviations: Floats) -> Floats:
    """(rows, prototypes), given each prototype's deviation in each value. Deviations of 1 make it Euclidean."""
    precision = deviations**-2
    squares = np.square(rows) @ precision.T - 2 * rows @ (prototypes * precision).T
    distances: Floats = np.sqrt(np.maximum(squares + (np.square(prototypes) * precision).sum(axis=1), 0))
    return distances


def exponential_membership(distances: Floats, beta: float) -> Floats:
    """Equation 3-1: how much a character belongs to each prototype of its letter."""
    weights = np.exp(-beta * (distances - distances.min(axis=-1, keepdims=True)))
    memberships: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return memberships


def gaussian_membership(distances: Floats) -> Floats:
    """Equation 3-2."""
    return exponential_membership(np.square(distances), 1.0)


def inverse_membership(distances: Floats) -> Floats:
    """Equation 3-3. A character that lies on a prototype belongs to it alone."""
    weights = 1 / (distances + EPSILON)
    memberships: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return memberships


def hard_membership(distances: Floats) -> Floats:
    """The nearest prototype takes all: the method that the thesis set out to improve."""
    memberships: Floats = np.eye(distances.shape[-1], dtype=distances.dtype)[distances.argmin(axis=-1)]
    return memberships


def term_frequencies(sums: Floats) -> tuple[Floats, Floats]:
    """Equation 3-4, from summed memberships. Also returns the count of each letter."""
    counts = sums.sum(axis=-1)
    return sums / np.maximum(counts, EPSILON)[..., None], counts


def inverse_document_frequencies(tf: Floats) -> Floats:
    """Equation 3-5, from the (writers, letters, prototypes) frequencies of the reference writers."""
    usage = tf.sum(axis=0)
    idf: Floats = np.log((usage.sum(axis=-1, keepdims=True) + EPSILON) / (usage + EPSILON))
    return idf


def chi_square(tf: Floats, other_tf: Floats, idf: Floats) -> Floats:
    """The inner sum of equation 4-2, for each letter. 0/0 counts as 0."""
    distances: Floats = np.vecdot(np.square(tf - other_tf) / (tf + EPSILON + other_tf), idf)
    return distances


def weighted_euclidean(tf: Floats, other_tf: Floats, idf: Floats) -> Floats:
    """The root in equation 3-6, for each letter."""
    distances: Floats = np.linalg.norm(idf * (tf - other_tf), axis=-1)
    return distances


def kullback_leibler(tf: Floats, reference_tf: Floats, idf: Floats) -> Floats:
    """The inner sum of equation 3-11, for each letter. `tf` is the test document's."""
    distances: Floats = (idf * tf * np.log((tf + EPSILON) / (reference_tf + EPSILON))).sum(axis=-1)
    return distances


def letter_shares(counts: Floats, other_counts: Floats) -> Floats:
    """Equation 3-7, the weights of equation 3-6: each letter's share of both documents."""
    totals = counts.sum(axis=-1, keepdims=True) * other_counts.sum(axis=-1, keepdims=True)
    shares: Floats = np.sqrt(counts * other_counts / (totals + EPSILON))
    return shares


def no_aic(counts: Floats, other_counts: Floats) -> Floats:
    """Every letter counts alike, even one that a document lacks."""
    return np.ones_like(counts * other_counts)


def step_aic(counts: Floats, other_counts: Floats) -> Floats:
    """Equation 4-3: every letter that both documents have counts alike."""
    return np.sign(counts * other_counts)


def geometric_aic(counts: Floats, other_counts: Floats) -> Floats:
    """Equation 4-4: a letter is as reliable as both documents have much of it."""
    return np.sqrt(counts * other_counts)


def sigmoid_aic(counts: Floats, other_counts: Floats, steepness: float = 0.01) -> Floats:
    """Equation 4-5, which levels off at about 20 of a letter on each side."""
    return np.tanh(steepness / 2 * counts * other_counts)


def document_distance(by_letter: Floats, aic: Floats, unrelated: float) -> Floats:
    """Equation 4-2. Documents that share no letter are `unrelated` apart."""
    distances: Floats = ((aic * by_letter).sum(axis=-1) + EPSILON * unrelated) / (aic.sum(axis=-1) + EPSILON)
    return distances
