"""The formulas, on arrays whose last two axes are (letters, prototypes)."""

import numpy as np

from wid_stream.arrays import Floats

EPSILON = 1e-9


def exponential_membership(distances: Floats, beta: float) -> Floats:
    """Equation 3-1: how much a character belongs to each prototype of its letter."""
    weights = np.exp(-beta * (distances - distances.min(axis=-1, keepdims=True)))
    memberships: Floats = weights / weights.sum(axis=-1, keepdims=True)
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
    terms = np.square(tf - other_tf) / (tf + other_tf + EPSILON)
    distances: Floats = np.einsum("...lk,lk->...l", terms, idf)
    return distances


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
