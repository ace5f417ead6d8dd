"""What the thesis leaves as future work, in its section 5.4. It gives no formulas, so these are ours."""

from collections import Counter

import numpy as np

from wid_stream.arrays import Floats
from wid_stream.lab.methods.characters import Characters
from wid_stream.letters.formulas import EPSILON, chi_square


def two_sided_aic(counts: Floats, other_counts: Floats, steepness: float = 0.2, other_steepness: float = 0.2) -> Floats:
    """A sigmoid for each side, so that 100 of a letter cannot make up for 1. Each levels off at about 20."""
    weights: Floats = np.tanh(steepness / 2 * counts) * np.tanh(other_steepness / 2 * other_counts)
    return weights


def writer_weights(tf: Floats, counts: Floats, usual_tf: Floats, idf: Floats) -> Floats:
    """How unusual each of a writer's letters is, against the mean of their letters."""
    unusual = chi_square(tf, usual_tf, idf)
    mean = (unusual * counts).sum(axis=-1, keepdims=True) / (counts.sum(axis=-1, keepdims=True) + EPSILON)
    weights: Floats = unusual / (mean + EPSILON)
    return weights


def frequent_pairs(characters: Characters, count: int) -> list[str]:
    """The commonest bigrams. The second letter of each is then counted apart, as if it were another letter."""
    pairs = np.char.add(characters.before, characters.symbols)[characters.before != ""]
    return [pair for pair, _ in Counter(pairs.tolist()).most_common(count)]
