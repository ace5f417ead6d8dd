"""The belief that one particular hand wrote some ink, and how far the ink supports it."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, log

from wid_stream.engine.context import Context
from wid_stream.engine.gallery import COVERED, Answer, Question, ScoringTask
from wid_stream.engine.ranking import crowding, log_sum
from wid_stream.engine.statistic import Kind, Statistic, shares


@dataclass(frozen=True, slots=True)
class WriterHypothesis:
    """The hand that is believed to be writing: an enrolled writer, some reference ink, or both."""

    context: Context
    writer: int | None
    references: Sequence[Statistic] = ()
    attested: Sequence[Statistic] = ()  # references that the writer was seen to write, of which less will do
    tolerated: Sequence[Statistic] = ()  # ink in other hands, which are not to count against this one

    def question(self, statistic: Statistic) -> Question:
        """What to ask the gallery about this ink."""
        least = self.context.thresholds.least_reference_characters if statistic.kind is Kind.TEXT else COVERED
        comparable = [each for each in self.references if each.kind is statistic.kind and each.characters >= least]
        comparable += [each for each in self.attested if each.kind is statistic.kind and each.characters >= least / 2]
        return Question(statistic, self.writer, comparable + self._tolerated_like(statistic), self.context.pool)

    def support(self, statistic: Statistic, answer: Answer) -> float | None:
        """The log-likelihood ratio of this hand against any other, or None if nothing known of it is comparable."""
        own = self.own_support(statistic, answer)
        return None if own is None else max(own, self.tolerated_support(statistic, answer))

    def own_support(self, statistic: Statistic, answer: Answer) -> float | None:
        """As `support`, but without the tolerated hands."""
        gallery = self.context.gallery
        own = answer.references[: len(answer.references) - len(self._tolerated_like(statistic))]
        if self.writer in gallery.covering[statistic.kind]:
            own.append(answer.writers[self.writer])
        if not own or gallery.weights is None:
            return None
        mean_ratio = log_sum(own) - log(len(own))
        if self.writer is None:  # while the hand has no name, a rival may be that very hand
            return mean_ratio
        return mean_ratio - self._rivalry(answer)

    def tolerated_support(self, statistic: Statistic, answer: Answer) -> float:
        """The log-likelihood ratio of the nearest tolerated hand."""
        count = len(self._tolerated_like(statistic))
        return max(answer.references[-count:]) if count else -inf

    def weigh_for(self, ink: Sequence[Statistic]) -> ScoringTask[tuple[float, list[Answer]]]:
        """The support from ink of several kinds, each counted by its length, and the answers behind it."""
        answers = yield [self.question(statistic) for statistic in ink]
        supports = [self.support(statistic, answer) or 0.0 for statistic, answer in zip(ink, answers, strict=True)]
        return sum(share * support for share, support in zip(shares(ink), supports, strict=True)), answers

    def weigh_against(self, ink: Sequence[Statistic]) -> ScoringTask[tuple[float, list[Answer]]]:
        """As `weigh_for`, but the evidence that the ink is by another hand."""
        support, answers = yield from self.weigh_for(ink)
        return -support, answers

    def _tolerated_like(self, statistic: Statistic) -> list[Statistic]:
        return [each for each in self.tolerated if each.kind is statistic.kind]

    def _rivalry(self, answer: Answer) -> float:
        """The log-likelihood ratio of "a stranger or another enrolled writer" against "a stranger"."""
        pool = self.context.pool
        share = crowding(self.context.gallery.headcount(pool))
        rivals = [
            ratio - share
            for writer, ratio in answer.writers.items()
            if writer != self.writer and (pool is None or writer in pool)
        ]
        return log_sum([0, *rivals])
