"""Notices a change of hand: Page's cumulative sum finds where it may have begun, and that ink is judged whole."""

from dataclasses import dataclass
from itertools import accumulate
from math import log
from typing import NamedTuple

import msgspec

from wid_stream.engine.feed import Numbered
from wid_stream.engine.gallery import COVERED, Answer, Gallery, Question, ScoringTask
from wid_stream.engine.ranking import crowding, log_sum
from wid_stream.engine.statistic import Kind, Statistic, by_kind, characters_in, shares

LONGEST_TAIL, LASTING = 250, 190  # characters
MOST_HELD = 50  # pieces
CLEARING_MARGIN = 2.0  # a piece has to speak for the present hand by this much to clear any doubt
LEAST_DOUBT = 5.0  # below this, judging the tail whole is not worth the time
FEWEST_CHARACTERS = 60  # of earlier ink to compare with: a few words do not show how a hand varies


@dataclass(frozen=True, slots=True)
class WriterHypothesis:
    """The hand that is believed to be writing: an enrolled writer, some earlier ink, or both."""

    gallery: Gallery
    writer: int | None
    ink: list[Statistic]
    pool: frozenset[int] | None

    def question(self, statistic: Statistic) -> Question:
        least = FEWEST_CHARACTERS if statistic.kind is Kind.TEXT else COVERED
        references = [own for own in self.ink if own.kind is statistic.kind and own.characters >= least]
        return Question(statistic, self.writer, references, self.pool)

    def support(self, statistic: Statistic, answer: Answer) -> float | None:
        """The log-likelihood ratio of this hand against any other, or None if nothing known of it is comparable."""
        own = list(answer.references)
        if self.writer in self.gallery.covering[statistic.kind]:
            own.append(answer.writers[self.writer])
        if not own or self.gallery.weights is None:
            return None
        share = crowding(self.gallery.headcount(self.pool))
        others = [
            ratio - share
            for writer, ratio in answer.writers.items()
            if writer != self.writer and (self.pool is None or writer in self.pool)
        ]
        # While the hand has no name, a rival may be that very hand.
        return log_sum(own) - log(len(own)) - (log_sum([0, *others]) if self.writer is not None else 0)

    def joint_support(self, ink: list[Statistic], answers: list[Answer]) -> float:
        return sum(
            share * (self.support(own, answer) or 0)
            for share, own, answer in zip(shares(ink), ink, answers, strict=True)
        )


class Held(msgspec.Struct, gc=False):
    first: int  # the number of its first stroke
    statistic: Statistic = msgspec.field(name="tally")  # its name in stored snapshots
    doubt: float | None
    strokes: list[Numbered] = []


class Change(NamedTuple):
    start: int  # in the tail
    ink: list[Statistic]
    answers: list[Answer]


class ChangeDetector(msgspec.Struct):
    """Ink that is beyond doubt is only a sum. Doubtful pieces are held, so that a change can be backdated."""

    settled: list[Statistic] = []
    tail: list[Held] = []

    @property
    def statistics(self) -> list[Statistic]:
        return by_kind([*self.settled, *(held.statistic for held in self.tail)])

    @property
    def characters(self) -> int:
        return characters_in([*self.settled, *(held.statistic for held in self.tail)])

    def hold(self, piece: Held) -> None:
        self.tail.append(piece)
        running = list(accumulate((_doubt_with_margin(held) for held in self.tail), initial=0.0))
        cleared = len(self.tail) - running[::-1].index(min(running))
        recent = accumulate(held.statistic.characters for held in reversed(self.tail))
        self.settle(max(cleared, len(self.tail) - MOST_HELD, sum(characters > LONGEST_TAIL for characters in recent)))

    def settle(self, pieces: int) -> None:
        self.settled = by_kind([*self.settled, *(held.statistic for held in self.tail[:pieces])])
        del self.tail[:pieces]

    def likeliest_change(self) -> int:
        running = list(accumulate((held.doubt or 0.0 for held in self.tail[:-1]), initial=0.0))
        return running.index(min(running))

    def challenge(
        self, hypothesis: WriterHypothesis, fewest: int, threshold: float, lasting: float | None, sign: int = -1
    ) -> ScoringTask[Change | None]:
        """A change, if the ink since the likeliest one speaks against the incumbent by `threshold`.

        An honest hand strays for a few words and comes back, while a similar one never fits. So with a
        full tail the bar is only `lasting`. A `sign` of 1 asks for ink that speaks for the incumbent.
        """
        tests = [(self.likeliest_change(), threshold)] if sum(map(_doubt_with_margin, self.tail)) >= LEAST_DOUBT else []
        if lasting is not None and characters_in(self._since(0)) >= LASTING:
            tests.append((0, lasting))
        for start, bar in tests:
            if characters_in(pieces := self._since(start)) >= fewest:
                ink = by_kind(pieces)
                answers = yield [hypothesis.question(statistic) for statistic in ink]
                support = hypothesis.joint_support(ink, answers)
                if sign * support >= bar:
                    return Change(start, ink, answers)
        return None

    def _since(self, start: int) -> list[Statistic]:
        return [held.statistic for held in self.tail[start:] if held.doubt is not None]


def _doubt_with_margin(held: Held) -> float:
    return 0.0 if held.doubt is None else held.doubt + CLEARING_MARGIN
