"""What ink amounts to, once it has been read: statistics that add."""

from collections.abc import Iterable, Sequence

import msgspec

from wid_stream.arrays import Floats
from wid_stream.engine.kinds import Kind
from wid_stream.engine.traits import Traits

__all__ = ["Kind", "Statistic", "by_kind", "characters_in", "longest", "shares", "total"]


class Statistic(msgspec.Struct, frozen=True, gc=False):
    """The matchers' sums over some ink of one kind."""

    kind: Kind
    characters: int
    values: Floats = msgspec.field(name="statistic")  # its name in stored profiles
    traits: Traits = Traits()

    def __add__(self, other: Statistic) -> Statistic:
        characters = self.characters + other.characters
        return Statistic(self.kind, characters, self.values + other.values, self.traits + other.traits)

    def __sub__(self, other: Statistic) -> Statistic:
        characters = self.characters - other.characters
        return Statistic(self.kind, characters, self.values - other.values, self.traits - other.traits)


def total(statistics: Iterable[Statistic]) -> Statistic:
    """The sum of one or more statistics."""
    first, *rest = statistics
    return sum(rest, first)


def by_kind(statistics: Iterable[Statistic]) -> list[Statistic]:
    """The sum for each kind that occurs."""
    sums: dict[Kind, Statistic] = {}
    for statistic in statistics:
        sums[statistic.kind] = sums[statistic.kind] + statistic if statistic.kind in sums else statistic
    return list(sums.values())


def shares(statistics: Sequence[Statistic]) -> list[float]:
    """Weights for joining the kinds' evidence, so that a heading or a form number cannot outweigh a paragraph."""
    most = max((statistic.characters for statistic in statistics), default=0)
    return [statistic.characters / (most or 1) for statistic in statistics]


def characters_in(statistics: Iterable[Statistic]) -> int:
    """Their length in all."""
    return sum(statistic.characters for statistic in statistics)


def longest(statistics: Iterable[Statistic]) -> Statistic:
    """The one with the most characters."""
    return max(statistics, key=lambda statistic: statistic.characters)
