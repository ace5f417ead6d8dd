"""Rule classifiers over discrete features: 1R, and rough-set rules from reducts.

A reduct is a least set of features that tells apart all the classes that the whole set does.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from wid_stream.arrays import Floats, Ints

Features = tuple[int, ...]

POPULATION, GENERATIONS, MUTATION = 40, 30, 0.08


def single_features(values: Floats, classes: Ints) -> list[Features]:
    """1R as a reducer: every feature by itself."""
    return [(feature,) for feature in range(values.shape[1])]


def johnson_reduct(values: Floats, classes: Ints) -> list[Features]:
    """One set, greedily: add the feature that parts most of the pairs that remain."""
    confused, everything = _confusion(values, classes), range(values.shape[1])
    chosen: Features = ()
    while not chosen or confused(chosen) > confused(tuple(everything)):
        chosen = min((tuple(sorted({*chosen, each})) for each in everything if each not in chosen), key=confused)
    return [chosen]


def genetic_reducts(values: Floats, classes: Ints) -> list[Features]:
    """Every reduct that a genetic search comes upon. Fitness is mostly the pairs parted, and then brevity."""
    confused, random, width = _confusion(values, classes), np.random.default_rng(0), values.shape[1]
    least, most = confused(tuple(range(width))), confused(())
    population = random.random((POPULATION, width)) < 0.5
    population[0] = True
    sufficient: set[Features] = set()
    for _ in range(GENERATIONS):
        members = [tuple(np.flatnonzero(genes).tolist()) for genes in population]
        sufficient |= {member for member in members if member and confused(member) == least}
        parted = np.array([(most - confused(member)) / max(most - least, 1) for member in members])
        fitness = 0.9 * (parted + (parted == 1)) + 0.1 * (1 - population.mean(axis=1))
        rivals = random.integers(POPULATION, size=(2, 2, POPULATION))
        parents = population[np.where(fitness[rivals[0]] >= fitness[rivals[1]], *rivals)]
        population = np.where(random.random(population.shape) < 0.5, parents[0], parents[1])
        population ^= random.random(population.shape) < MUTATION
    return sorted({_pruned(member, confused) for member in sufficient})


class Rules:
    """A rule for each combination of values that a set of features takes in training."""

    def __init__(self, values: Floats, classes: Ints, reducts: Sequence[Features]) -> None:
        self.tables = []
        for features in reducts:
            conditions, places = np.unique(_conditions(values, features), return_inverse=True)
            support = np.zeros((len(conditions), classes.max() + 1), dtype=np.int32)
            np.add.at(support, (places, classes), 1)
            self.tables.append((features, conditions, support))

    def votes(self, values: Floats, candidates: slice = slice(None)) -> Ints:
        """(rows, classes): each rule that fires votes with the training rows behind it."""
        votes = []
        for features, conditions, support in self.tables:
            wanted = _conditions(values, features)
            places = np.minimum(conditions.searchsorted(wanted), len(conditions) - 1)
            votes.append(support[places, candidates] * (conditions[places] == wanted)[:, None])
        total: Ints = np.sum(votes, axis=0)
        return total


def elected(votes: Ints) -> Ints:
    """The class with most votes, or -1 where no rule fired."""
    return np.where(votes.any(axis=1), votes.argmax(axis=1), -1)


def _conditions(values: Floats, features: Features) -> np.ndarray:
    """Each row's values of some features, as one item that can be sorted."""
    chosen = np.ascontiguousarray(values[:, features])
    return chosen.view(f"S{chosen.itemsize * len(features)}").ravel()


def _confusion(values: Floats, classes: Ints) -> Callable[[Features], int]:
    """Counts the pairs of unlike class that a set of features cannot tell apart."""

    @cache
    def cells(features: Features) -> Ints:
        if not features:
            return np.zeros(len(values), dtype=int)
        if len(features) == 1:
            return np.unique(values[:, features[0]], return_inverse=True)[1]
        return np.unique(cells(features[:-1]) * len(values) + cells(features[-1:]), return_inverse=True)[1]

    @cache
    def confused(features: Features) -> int:
        alike = np.unique(cells(features) * (classes.max() + 1) + classes, return_counts=True)[1]
        return int(np.square(np.bincount(cells(features))).sum() - np.square(alike).sum()) // 2

    return confused


def _pruned(features: Features, confused: Callable[[Features], int]) -> Features:
    for feature in features:
        if (rest := tuple(each for each in features if each != feature)) and confused(rest) == confused(features):
            features = rest
    return features
