"""Notices a change of hand: Page's cumulative sum finds where it may have begun, and that ink is judged whole.

E. S. Page, "Continuous inspection schemes", Biometrika 41, 1954.
"""

from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import NamedTuple

import msgspec

from wid_stream.engine.feed import Numbered
from wid_stream.engine.gallery import Answer, ScoringTask
from wid_stream.engine.statistic import Statistic, by_kind, characters_in
from wid_stream.engine.thresholds import Thresholds

MOST_HELD = 50  # pieces

type Weigh = Callable[[list[Statistic]], ScoringTask[tuple[float, list[Answer]]]]
"""Gives the log-likelihood ratio that some ink is by another hand than the present one, and the answers behind it."""


class Held(msgspec.Struct, gc=False):
    """A recent piece, which a change of hand may yet be backdated to."""

    first: int  # the number of its first stroke
    statistic: Statistic = msgspec.field(name="tally")  # its name in stored snapshots
    doubt: float | None  # the log-likelihood ratio against the present hand; None if it could not be judged
    strokes: list[Numbered] = []


class Bar(NamedTuple):
    """What it takes to declare a change.

    An honest hand strays for a few words and comes back, while a similar one never fits. So doubt that has
    lasted need only reach `lasting_llr`.
    """

    least_characters: int
    llr: float
    lasting_llr: float | None = None
    allowance: Callable[[list[Statistic]], float] = lambda _: 0.0  # how much more than either some ink needs


class Change(NamedTuple):
    """A change of hand, with the ink since then and what the gallery said of it."""

    start: int  # an index into the tail
    strength: float
    ink: list[Statistic]
    answers: list[Answer]


class ChangeDetector(msgspec.Struct):
    """One hand's ink: a sum of what is beyond doubt, and a tail of doubtful pieces."""

    settled: list[Statistic] = []
    tail: list[Held] = []

    @property
    def statistics(self) -> list[Statistic]:
        """All the ink, summed by kind."""
        return by_kind([*self.settled, *(held.statistic for held in self.tail)])

    @property
    def characters(self) -> int:
        """The length of all the ink."""
        return characters_in([*self.settled, *(held.statistic for held in self.tail)])

    def hold(self, piece: Held, thresholds: Thresholds) -> None:
        """Add a piece, and settle those whose doubt is cleared, or too old to backdate a change to."""
        self.tail.append(piece)
        cleared = _lowest_point(self._doubts(thresholds.clearing_llr), latest=True)
        lengths_from_end = accumulate(held.statistic.characters for held in reversed(self.tail))
        too_old = sum(length > thresholds.longest_doubt_characters for length in lengths_from_end)
        self.settle(max(cleared, too_old, len(self.tail) - MOST_HELD))

    def settle(self, count: int) -> None:
        """Move the oldest pieces of the tail into the sum."""
        self.settled = by_kind([*self.settled, *(held.statistic for held in self.tail[:count])])
        del self.tail[:count]

    def find_change(self, weigh: Weigh, bar: Bar, thresholds: Thresholds) -> ScoringTask[Change | None]:
        """A change, if the ink since the likeliest one clears the bar, or else the whole of a lasting tail."""
        trials = []
        if sum(self._doubts(thresholds.clearing_llr)) >= thresholds.least_doubt_llr:
            trials.append((_lowest_point(self._doubts()[:-1]), bar.llr))
        if bar.lasting_llr is not None and characters_in(self._judged_since(0)) >= thresholds.lasting_characters:
            trials.append((0, bar.lasting_llr))
        for start, needed in trials:
            pieces = self._judged_since(start)
            if characters_in(pieces) >= bar.least_characters:
                ink = by_kind(pieces)
                strength, answers = yield from weigh(ink)
                if strength >= needed and strength >= needed + bar.allowance(ink):
                    return Change(start, strength, ink, answers)
        return None

    def _doubts(self, margin: float = 0.0) -> list[float]:
        return [0.0 if held.doubt is None else held.doubt + margin for held in self.tail]

    def _judged_since(self, start: int) -> list[Statistic]:
        return [held.statistic for held in self.tail[start:] if held.doubt is not None]


def _lowest_point(steps: Iterable[float], latest: bool = False) -> int:
    """After how many steps their running sum is lowest: the first such place, or the latest."""
    sums = list(accumulate(steps, initial=0.0))
    lowest = min(sums)
    places = [place for place, value in enumerate(sums) if value == lowest]
    return places[-1] if latest else places[0]
