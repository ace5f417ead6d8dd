"""The figures behind a page of evidence: the score along the ink, and each letter's part in the comparison."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from wid_stream.arrays import Floats
from wid_stream.engine.analysis import Reading, read_whole
from wid_stream.engine.feed import Numbered
from wid_stream.engine.gallery import Gallery, Question
from wid_stream.engine.statistic import Statistic, by_kind, total
from wid_stream.engine.toolkit import Toolkit
from wid_stream.letters.matcher import PrototypeMatcher

WINDOW = 40  # characters: one piece alone is too noisy to read a line from
SHOWN_LETTERS = 8


class WeighedLetter(NamedTuple):
    """One letter's part in a comparison."""

    symbol: str
    share: float  # of the weight of all letters
    distance: float
    usage: Floats  # of each prototype, in the questioned ink
    reference_usage: Floats


def read(toolkit: Toolkit, runs: Sequence[Sequence[Numbered]]) -> list[list[Reading]]:
    """Each run's pieces that hold letters, with their strokes under the run's own numbers."""
    found = read_whole(toolkit, [[drawn for _, drawn in run] for run in runs])
    return [
        [each._replace(strokes=[run[index] for index, _ in each.strokes]) for each in own if each.statistic.characters]
        for run, own in zip(runs, found, strict=True)
    ]


def scores(
    gallery: Gallery, readings: Sequence[Reading], writer: int | None, earlier: Sequence[Reading]
) -> list[float]:
    """At each piece, the log-likelihood ratio of the ink around it: for `writer`, or else for the `earlier` hand."""
    hands = (
        [] if writer else [max(by_kind(each.statistic for each in earlier), key=lambda statistic: statistic.characters)]
    )
    answers = gallery.answer([Question(window, writer, hands) for window in _windows(readings)])
    return [answer.writers[writer] if writer else answer.references[0] for answer in answers]


def _windows(readings: Sequence[Reading]) -> list[Statistic]:
    """Centred, so that the line falls where the hand changed and not some words later."""
    ends = np.array(list(accumulate(each.statistic.characters for each in readings)))
    middles = ends - np.array([each.statistic.characters for each in readings]) / 2
    spans = zip(middles.searchsorted(middles - WINDOW / 2), middles.searchsorted(middles + WINDOW / 2), strict=True)
    return [total(each.statistic for each in readings[int(first) : int(stop)]) for first, stop in spans]


def letters(
    gallery: Gallery, questioned: Sequence[Reading], reference: Sequence[Reading], doubted: bool
) -> tuple[list[WeighedLetter], float]:
    """The letters that weighed most, and the weighted mean distance over all letters.

    For `doubted` ink they are those that differ most and, just as many, those that are most alike.
    """
    toolkit = gallery.toolkit
    for matcher, fit, columns in zip(toolkit.matchers, gallery.fit.fits, toolkit.columns, strict=True):
        if isinstance(matcher, PrototypeMatcher) and questioned and reference:
            sums = [total(each.statistic for each in side).values[columns] for side in (questioned, reference)]
            probe, profile = matcher.project(fit, np.array(sums))
            (distances,), (weights,) = matcher.by_letter(fit, probe, profile[None])
            shares = weights / (weights.sum() or 1)
            mean = float(shares @ distances)
            merit = shares * (distances - mean) if doubted else shares
            weighed = [
                WeighedLetter(symbol, float(shares[row]), float(distances[row]), probe[row, :-1], profile[row, :-1])
                for symbol, row in sorted(matcher.alphabet.items(), key=lambda item: -merit[item[1]])
                if shares[row] > 1e-6
            ]
            if doubted and len(weighed) > SHOWN_LETTERS:
                return [*weighed[: SHOWN_LETTERS // 2], *reversed(weighed[-SHOWN_LETTERS // 2 :])], mean
            return weighed[:SHOWN_LETTERS], mean
    return [], 0.0
