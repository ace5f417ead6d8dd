"""Notices a change of hand: Page's cumulative sum finds where it may have begun, and that ink is judged whole."""

from dataclasses import dataclass
from itertools import accumulate
from math import log

import msgspec

from wid_stream.engine.evidence import Kind, Tally, by_kind, characters_in
from wid_stream.engine.feed import Numbered
from wid_stream.engine.gallery import COVERED, Answer, Gallery, Inquiry, Question
from wid_stream.engine.ranking import log_sum

LONGEST_TAIL = 24  # pieces: about 200 characters
WARINESS = 0.5  # a piece has to speak for the present hand by this much to clear any doubt
LEAST_DOUBT = 3.0  # below this, judging the tail whole is not worth the time
FEWEST_CHARACTERS = 15  # a word or two may be a slip, a signature or a misread sketch


@dataclass(frozen=True, slots=True)
class Incumbent:
    """The hand that is believed to be writing: an enrolled writer, some earlier ink, or both."""

    gallery: Gallery
    writer: int | None
    ink: list[Tally]
    pool: frozenset[int] | None

    def question(self, tally: Tally) -> Question:
        least = FEWEST_CHARACTERS if tally.kind is Kind.TEXT else COVERED
        hands = [own for own in self.ink if own.kind is tally.kind and own.characters >= least]
        return Question(tally, self.writer, hands, self.pool)

    def support(self, tally: Tally, answer: Answer) -> float | None:
        """The log-likelihood ratio of this hand against any other, or None if nothing known of it is comparable."""
        own = list(answer.hands)
        if self.writer in self.gallery.covering[tally.kind]:
            own.append(answer.writers[self.writer])
        if not own or self.gallery.weights is None:
            return None
        share = log(max(self.gallery.headcount(self.pool), 1))
        others = [
            ratio - share
            for writer, ratio in answer.writers.items()
            if writer != self.writer and (self.pool is None or writer in self.pool)
        ]
        # While the hand has no name, a rival may be that very hand.
        return log_sum(own) - log(len(own)) - (log_sum([0, *others]) if self.writer is not None else 0)


class Held(msgspec.Struct, gc=False):
    first: int  # the number of its first stroke
    tally: Tally
    doubt: float | None
    strokes: list[Numbered] = []


class Lookout(msgspec.Struct):
    """Ink that is beyond doubt is only a sum. Doubtful pieces are held, so that a change can be backdated."""

    settled: list[Tally] = []
    tail: list[Held] = []

    @property
    def tallies(self) -> list[Tally]:
        return by_kind([*self.settled, *(held.tally for held in self.tail)])

    def hold(self, piece: Held) -> None:
        self.tail.append(piece)
        running = list(accumulate((_wary(held) for held in self.tail), initial=0.0))
        cleared = max(index for index, doubt in enumerate(running) if doubt == min(running))
        self.settle(max(cleared, len(self.tail) - LONGEST_TAIL))

    def settle(self, pieces: int) -> None:
        self.settled = by_kind([*self.settled, *(held.tally for held in self.tail[:pieces])])
        del self.tail[:pieces]

    def likeliest_change(self) -> int:
        running = list(accumulate((held.doubt or 0.0 for held in self.tail[:-1]), initial=0.0))
        return running.index(min(running))

    def suspect(self) -> list[Tally]:
        """The comparable ink since the likeliest change."""
        return by_kind(held.tally for held in self.tail[self.likeliest_change() :] if held.doubt is not None)

    def weigh(self, incumbent: Incumbent) -> Inquiry[tuple[float, list[Answer]]]:
        """The incumbent's support from the suspect ink taken whole, or 0 while there is too little doubt to ask."""
        if sum(map(_wary, self.tail)) < LEAST_DOUBT or characters_in(suspect := self.suspect()) < FEWEST_CHARACTERS:
            return 0.0, []
        answers = yield [incumbent.question(tally) for tally in suspect]
        return sum(incumbent.support(*pair) or 0.0 for pair in zip(suspect, answers, strict=True)), answers


def _wary(held: Held) -> float:
    return 0.0 if held.doubt is None else held.doubt + WARINESS
