"""Manners of writing: which ones some ink covers, and whether it differs from other ink in manner or in capture.

Fast writing is not among them, since the engine reads no clock. Where it changes a hand enough, enrollment keeps it
as a further style.
"""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import NamedTuple

import msgspec

from wid_stream.engine.gallery import COVERED, Gallery
from wid_stream.engine.kinds import Kind
from wid_stream.engine.statistic import Statistic
from wid_stream.engine.traits import Traits

JOINED_SHARE = 0.25  # of the letters: print joins under a tenth of them, and cursive writing about two thirds
OTHER_MANNER = 0.2  # a difference in that share which one person's pages do not show by chance
OTHER_SAMPLING, OTHER_EVENNESS = 2.0, 0.3  # a ratio of steps to a character, and a difference in the even share


class Manner(StrEnum):
    """A way of writing, in which one person's hand may look like another's."""

    PRINT = "print"
    JOINED = "joined"
    CAPITALS = "capitals"
    FIGURES = "figures"


class Description(NamedTuple):
    """How some ink was written and captured, whoever wrote it."""

    kind: Kind
    joined_share: float
    steps_per_character: float
    even_share: float

    @classmethod
    def of(cls, statistic: Statistic) -> Description:
        """The description of ink that has been read."""
        return cls.from_counts(statistic.kind, statistic.characters, statistic.traits)

    @classmethod
    def of_styles(cls, gallery: Gallery, writer: int) -> list[Description]:
        """One for each style in an enrolled writer's profile."""
        rows = gallery.rows_of.get(writer, ())
        return [cls.from_counts(Kind(gallery.kinds[row]), gallery.sizes[row], gallery.traits[row]) for row in rows]

    @classmethod
    def from_counts(cls, kind: Kind, characters: float, traits: Traits) -> Description:
        """The description of ink with these counts."""
        characters = max(characters, 1)
        return cls(kind, traits.joins / characters, traits.steps / characters, traits.even_steps / max(traits.steps, 1))

    @property
    def manner(self) -> Manner:
        """The manner that it is nearest to."""
        if self.kind is Kind.TEXT:
            return Manner.JOINED if self.joined_share >= JOINED_SHARE else Manner.PRINT
        return Manner.CAPITALS if self.kind is Kind.CAPITALS else Manner.FIGURES

    def written_like(self, other: Description) -> bool:
        """Whether the two are in much the same manner. Many hands lie between print and joined."""
        if self.kind is not other.kind:
            return False
        return self.kind is not Kind.TEXT or abs(self.joined_share - other.joined_share) < OTHER_MANNER

    def captured_like(self, other: Description) -> bool:
        """Whether the points lie much alike in the two, as they do from one app on one tablet."""
        fewer, more = sorted([self.steps_per_character, other.steps_per_character])
        return more <= OTHER_SAMPLING * fewer and abs(self.even_share - other.even_share) < OTHER_EVENNESS


class MannerTally(msgspec.Struct):
    """Counts the characters in each manner as pieces arrive. Text waits until there is enough of it to tell."""

    characters: dict[Manner, int] = {}
    waiting: int = 0
    traits: Traits = Traits()  # of the text that waits

    def add(self, piece: Statistic) -> None:
        """Count one more piece."""
        if piece.kind is not Kind.TEXT:
            self._count(manner_of(piece), piece.characters)
            return
        self.waiting += piece.characters
        self.traits += piece.traits
        if self.waiting >= COVERED:
            self._count(Description.from_counts(Kind.TEXT, self.waiting, self.traits).manner, self.waiting)
            self.waiting, self.traits = 0, Traits()

    def _count(self, manner: Manner, characters: int) -> None:
        self.characters[manner] = self.characters.get(manner, 0) + characters


def manner_of(statistic: Statistic) -> Manner:
    """The manner of a stretch of ink. One piece is too short to tell print from joined."""
    return Description.of(statistic).manner


def capture_changed(ink: Statistic, gallery: Gallery, writers: Iterable[int]) -> bool | None:
    """Whether ink is captured unlike all that these writers enrolled of its kind, or None if that cannot be told."""
    styles = [each for writer in writers for each in Description.of_styles(gallery, writer) if each.kind is ink.kind]
    if not styles or ink.characters < COVERED:
        return None
    return not any(map(Description.of(ink).captured_like, styles))


def manners_of(stretches: Iterable[Statistic]) -> dict[Manner, int]:
    """The characters in each manner, from the stretches of a writer's samples."""
    characters = dict.fromkeys(Manner, 0)
    for stretch in stretches:
        characters[manner_of(stretch)] += stretch.characters
    return characters


def covered(characters: Mapping[Manner, int]) -> list[Manner]:
    """The manners of which there are enough characters to verify or contradict ink in them."""
    return [manner for manner in Manner if characters.get(manner, 0) >= COVERED]


def lacking(characters: Mapping[Manner, int]) -> list[Manner]:
    """The manners that are not covered."""
    return [manner for manner in Manner if manner not in covered(characters)]


def by_manner(statistics: Iterable[Statistic]) -> list[Statistic]:
    """The sum for each manner that occurs."""
    sums: dict[Manner, Statistic] = {}
    for statistic in statistics:
        manner = manner_of(statistic)
        sums[manner] = sums[manner] + statistic if manner in sums else statistic
    return list(sums.values())
