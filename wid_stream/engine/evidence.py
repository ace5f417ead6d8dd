"""What ink amounts to, once it has been read: statistics that add."""

from collections.abc import Iterable, Sequence
from enum import IntEnum

import msgspec

from wid_stream.arrays import Floats
from wid_stream.ink.piece import Letter


class Kind(IntEnum):
    """One person's capitals or sums may look nothing like their running text."""

    TEXT = 0
    CAPITALS = 1
    FIGURES = 2


def kind_of(letters: list[Letter]) -> Kind:
    symbols = [letter.symbol for letter in letters if letter.symbol not in ".,'\""]
    capitals = sum(map(str.isupper, symbols))
    figures = sum(symbol.isdigit() or symbol in "+-=*/()[]<>%^:$#×÷" for symbol in symbols)
    # The recognizer often takes C, O, 1 and the like for small letters, so those count for half.
    small = len(symbols) - capitals - figures - sum(symbol in "cosuvwxzl" for symbol in symbols) // 2
    if small >= 0.3 * len(symbols) or len(symbols) < 2:
        return Kind.TEXT
    return Kind.CAPITALS if capitals > figures else Kind.FIGURES


class Tally(msgspec.Struct, frozen=True, gc=False):
    """A stretch of ink of one kind."""

    kind: Kind
    characters: int
    statistic: Floats

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.kind, self.characters + other.characters, self.statistic + other.statistic)

    def __sub__(self, other: "Tally") -> "Tally":
        return Tally(self.kind, self.characters - other.characters, self.statistic - other.statistic)


def total(tallies: Iterable[Tally]) -> Tally:
    first, *rest = tallies
    return sum(rest, first)


def by_kind(tallies: Iterable[Tally]) -> list[Tally]:
    """The sum for each kind that occurs."""
    sums: dict[Kind, Tally] = {}
    for tally in tallies:
        sums[tally.kind] = sums[tally.kind] + tally if tally.kind in sums else tally
    return list(sums.values())


def shares(tallies: Sequence[Tally]) -> list[float]:
    """Weights for joining the kinds' evidence, so that a heading or a form number cannot outweigh a paragraph."""
    most = max((tally.characters for tally in tallies), default=0)
    return [tally.characters / (most or 1) for tally in tallies]


def characters_in(tallies: Iterable[Tally]) -> int:
    return sum(tally.characters for tally in tallies)
