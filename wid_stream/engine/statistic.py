"""What ink amounts to, once it has been read: statistics that add."""

from collections.abc import Iterable, Sequence
from enum import IntEnum

import msgspec

from wid_stream.arrays import Floats
from wid_stream.ink.piece import Letter


class Kind(IntEnum):
    """A kind of writing, which is compared only with its like. One person's capitals are unlike their text."""

    TEXT = 0
    CAPITALS = 1
    FIGURES = 2


def kind_of(letters: list[Letter]) -> Kind:
    """The kind of writing that most of these letters belong to."""
    symbols = [letter.symbol for letter in letters if letter.symbol not in ".,'\""]
    capitals = sum(map(str.isupper, symbols))
    figures = sum(symbol.isdigit() or symbol in "+-=*/()[]<>%^:$#×÷" for symbol in symbols)
    # The recognizer often takes C, O, 1 and the like for small letters, so those count for half.
    small = len(symbols) - capitals - figures - sum(symbol in "cosuvwxzl" for symbol in symbols) // 2
    if small >= 0.3 * len(symbols) or len(symbols) < 2:
        return Kind.TEXT
    return Kind.CAPITALS if capitals > figures else Kind.FIGURES


class Statistic(msgspec.Struct, frozen=True, gc=False):
    """The matchers' sums over some ink of one kind."""

    kind: Kind
    characters: int
    values: Floats = msgspec.field(name="statistic")  # its name in stored profiles

    def __add__(self, other: "Statistic") -> "Statistic":
        return Statistic(self.kind, self.characters + other.characters, self.values + other.values)

    def __sub__(self, other: "Statistic") -> "Statistic":
        return Statistic(self.kind, self.characters - other.characters, self.values - other.values)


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
