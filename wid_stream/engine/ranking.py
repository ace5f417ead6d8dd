"""From likelihood ratios to probabilities, with "nobody enrolled" as an outcome of its own."""

from collections.abc import Iterable, Sequence
from math import exp, log
from typing import NamedTuple

from wid_stream.engine.gallery import Answer, Gallery
from wid_stream.engine.statistic import Statistic, shares

UNCOVERED_WEIGHT = 0.25
ENROLLED_ODDS = 4.0  # before any ink, that the writer is enrolled
CROWDED, FURTHER_CROWDING = 100, 0.6  # writers, and the share that is still charged for those beyond


class Candidate(NamedTuple):
    writer: int
    score: float
    log_odds: float

    @property
    def probability(self) -> float:
        return exp(self.log_odds - log_sum([self.log_odds, 0]))


def log_sum(values: Iterable[float]) -> float:
    values = list(values)
    top = max(values)
    return top + log(sum([exp(value - top) for value in values]))


def crowding(headcount: int) -> float:
    """What one writer's log odds lose to the others enrolled.

    A stranger's best score grows ever more slowly with the gallery, and a ratio is linear in the score.
    So to charge in full for thousands of writers would ask more than the strangers call for, and name nobody.
    """
    return log(max(min(headcount, CROWDED), 1)) + FURTHER_CROWDING * log(max(headcount / CROWDED, 1))


def rank(
    gallery: Gallery, statistics: Sequence[Statistic], answers: Sequence[Answer], pool: frozenset[int] | None
) -> list[Candidate]:
    """The candidates for ink of one or more kinds, best first.

    A fixed share of the prior belief goes to a stranger, and the rest is shared among the pool. So a larger
    gallery asks for more evidence, and a stranger's chance of being named does not grow with it.
    """
    scores = {writer: 0.0 for answer in answers for writer in answer.writers if pool is None or writer in pool}
    for statistic, answer, share in zip(statistics, answers, shares(statistics), strict=True):
        covering, floor = gallery.covering[statistic.kind], min(answer.writers.values(), default=0.0)
        for writer in scores:
            ratio = answer.writers.get(writer, floor)
            # Writing of a kind that a profile lacks is weak evidence for it, and none against.
            weak = writer not in covering and gallery.weights is not None
            scores[writer] += share * (UNCOVERED_WEIGHT * log_sum([ratio, 0]) if weak else ratio)
    ordered = sorted(scores, key=scores.__getitem__, reverse=True)
    if gallery.weights is None or not ordered:
        return [Candidate(writer, scores[writer], -float("inf")) for writer in ordered]
    prior = log(ENROLLED_ODDS) - crowding(gallery.headcount(pool))
    odds = [scores[writer] + prior for writer in ordered]
    rest = log_sum([0, *odds[1:]])
    everyone = log_sum([odds[0], rest])
    against = [rest, *(everyone + log(1 - exp(own - everyone)) for own in odds[1:])]
    return [Candidate(writer, scores[writer], a - b) for writer, a, b in zip(ordered, odds, against, strict=True)]
