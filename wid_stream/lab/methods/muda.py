"""The experiments of Muda's paper: as it ran them, on random numbers, and without sight of the answer."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from wid_moments.bins import Bins
from wid_moments.invariants import word_features
from wid_stream.arrays import Flags, Floats, Ints
from wid_stream.lab.evaluation.reading import Writer
from wid_stream.lab.evaluation.shares import Cell, Share, Table
from wid_stream.lab.methods import discretizers, rules

WRITERS, WORDS = 60, 4400  # as in the paper
CUTTERS = {
    "naive": discretizers.naive_cuts,
    "semi-naive": discretizers.semi_naive_cuts,
    "Boolean": discretizers.boolean_cuts,
}
REDUCERS = {"genetic": rules.genetic_reducts, "Johnson": rules.johnson_reduct, "1R": rules.single_features}
# The paper's Table II, by the percentage of words trained on. The figures are in the order of REDUCERS.
PUBLISHED = {
    "invariant": {80: (99.97, 99.09, 99.97), 60: (99.97, 98.75, 99.97), 50: (99.97, 98.55, 99.97)},
    "naive": {80: (99.97, 99.89, 99.97), 60: (99.49, 99.32, 99.49), 50: (99.0, 98.82, 99.0)},
    "semi-naive": {80: (99.97, 99.89, 99.97), 60: (99.49, 99.15, 99.43), 50: (99.0, 98.86, 98.91)},
    "Boolean": {80: (99.2, 99.2, 20.48), 60: (98.58, 98.58, 14.68), 50: (97.64, 97.64, 14.45)},
    "none": {80: (33.56, 33.56, 33.67), 60: (30.55, 30.55, 30.66), 50: (29.49, 29.49, 29.53)},
}


class Words(NamedTuple):
    values: Floats
    writers: Ints  # from 0, in order

    @classmethod
    def of(cls, writers: Sequence[Writer]) -> Words:
        found = [
            np.concatenate([word_features(piece) for text in writer.enrolled for piece in text])[: WORDS // WRITERS]
            for writer in writers[:WRITERS]
        ]
        found = [own for own in found if len(own) >= 5]
        return cls(np.concatenate(found), np.arange(len(found)).repeat(list(map(len, found))))

    def randomized(self) -> Words:
        """The control: numbers from one distribution for everyone, in which there is nothing to find."""
        return self._replace(values=np.random.default_rng(0).uniform(0, self.values.max(), self.values.shape))

    def by_writer(self) -> list[Floats]:
        return np.split(self.values, np.flatnonzero(np.diff(self.writers)) + 1)

    def where(self, kept: Flags) -> Words:
        return Words(self.values[kept], self.writers[kept])

    def discretized(self) -> Words:
        """Invariant discretization: every word by its true writer's bins."""
        return self._replace(values=np.concatenate([Bins.over(own).represent(own) for own in self.by_writer()]))

    def trained_on(self, percent: int) -> Flags:
        """So many of each writer's words, at random."""
        random = np.random.default_rng(1)
        return np.concatenate([random.permutation(len(own)) < len(own) * percent / 100 for own in self.by_writer()])


def as_published(words: Words, trained: Flags, discretizer: str) -> list[Flags]:
    """For each reducer, the test words that it gets right. All words are discretized first, by their true writers."""
    if discretizer == "invariant":
        words = words.discretized()
    elif discretizer in CUTTERS:
        words = words._replace(values=discretizers.intervals(words.values, CUTTERS[discretizer](*words)))
    test = words.where(~trained)
    return [rules.elected(each.votes(test.values)) == test.writers for each in _classifiers(words.where(trained))]


def honestly(words: Words, trained: Flags, discretizer: str) -> list[Flags]:
    """The same, but a test word's writer is looked at only to mark the answer."""
    train, test = words.where(trained), words.where(~trained)
    if discretizer != "invariant":
        if discretizer in CUTTERS:
            words = words._replace(values=discretizers.intervals(words.values, CUTTERS[discretizer](*train)))
        return as_published(words, trained, "none")
    trials = [Bins.over(own).represent(test.values) for own in train.by_writer()]
    return [
        rules.elected(np.hstack([each.votes(values, slice(n, n + 1)) for n, values in enumerate(trials)]))
        == test.writers
        for each in _classifiers(train.discretized())
    ]


def mean_absolute_errors(words: Words) -> tuple[float, float]:
    """Equation 5, dividing by the features: from each writer's first word to their others, and to everyone else's."""
    first = np.diff(words.writers, prepend=-1) != 0
    errors = np.abs(words.values[~first] - words.values[first, None]).mean(axis=-1)
    own = words.writers[~first] == words.writers[first, None]
    return float(errors[own].mean()), float(errors[~own].mean())


def experiments(words: Words) -> list[Callable[[], Table]]:
    return [partial(_invarianceness, words), *(partial(_identification, words, percent) for percent in (80, 60, 50))]


def _classifiers(train: Words) -> list[rules.Rules]:
    return [rules.Rules(*train, reduce(*train)) for reduce in REDUCERS.values()]


def _invarianceness(words: Words) -> Table:
    rows: list[list[Cell]] = [
        [source, form, *(round(error, 3) for error in mean_absolute_errors(each))]
        for source, own in (("words", words), ("random numbers", words.randomized()))
        for form, each in (("undiscretized", own), ("true writer's bins", own.discretized()))
    ]
    return Table("Mean absolute error", ["data", "values", "same writer", "other writers"], rows)


def _identification(words: Words, percent: int) -> Table:
    trained, rows = words.trained_on(percent), list[list[Cell]]()
    for discretizer, published in PUBLISHED.items():
        runs = [
            run(own, trained, discretizer)
            for run, own in ((honestly, words), (as_published, words), (as_published, words.randomized()))
        ]
        for reducer, figure, *rights in zip(REDUCERS, published[percent], *runs, strict=True):
            rows.append([discretizer, reducer, figure, *(Share.of(right, words.writers[~trained]) for right in rights)])
    header = ["discretizer", "rules", "published", "honest", "answer leaked", "answer leaked, random numbers"]
    writers = len(words.by_writer())
    note = (
        f"{len(words.values)} words of {writers} writers, one word a trial; chance is {100 / writers:.1f}. "
        "The last two columns follow the paper, which discretizes test words by their true writers: "
        "they are not accuracies."
    )
    return Table(f"Moments, {percent}% of the words trained on", header, rows, note)
