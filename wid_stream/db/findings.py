"""What the watches have found, as the daemon recorded it.

After a change of models a watch's ink is read again. Findings are never deleted, so one episode may be found in
several readings.
"""

from collections.abc import Collection
from itertools import groupby, pairwise
from typing import NamedTuple

import sqlalchemy as sql

from wid_stream.db.database import Database
from wid_stream.db.schema import findings


class StoredFinding(NamedTuple):
    """The start or the end of an episode. `first` and `stop` are positions in the watch's evidence."""

    watch: int
    number: int  # of earlier findings by the watch
    kind: str
    likely: int | None
    swapped_with: int | None  # the other watch in a swap of seats
    first: int
    stop: int
    at: float
    reading: int
    strength: float | None
    manner: str | None
    repeats: int | None  # the number of an earlier reading's finding about the same ink
    notes: tuple[str, ...]

    @property
    def is_alert(self) -> bool:
        """Whether it begins an episode."""
        return self.kind.startswith("other_hand")


class StoredEpisode(NamedTuple):
    """A time for which another hand seemed to write."""

    alerts: tuple[StoredFinding, ...]  # from each reading that found it
    following: StoredFinding | None  # the next finding in the latest of those readings

    @property
    def alert(self) -> StoredFinding:
        """The alert that was published."""
        return self.alerts[0]

    @property
    def latest(self) -> StoredFinding:
        """The same, as the latest reading found it."""
        return self.alerts[-1]

    @property
    def numbers(self) -> list[int]:
        """The findings that a review of it may name."""
        return [each.number for each in self.alerts]

    @property
    def end(self) -> StoredFinding | None:
        """The finding that the right hand returned, if it did."""
        return self.following if self.following and not self.following.is_alert else None

    @property
    def until(self) -> int | None:
        """The position at which another hand took over, the right one or a third."""
        return self.following.first if self.following else None

    @property
    def kind(self) -> str:
        """The alert's kind, as reports give it."""
        return "seat_swap" if any(each.swapped_with for each in self.alerts) else self.alert.kind


_COLUMNS = "watch_id", "count", *("kind", "likely_id", "swapped_with"), *StoredFinding._fields[5:]


def findings_of(journal: Database, watches: Collection[int]) -> list[StoredFinding]:
    """Each watch's findings, in order."""
    query = sql.select(*(findings.c[name] for name in _COLUMNS)).where(findings.c.watch_id.in_(watches))
    rows = journal.rows(query.order_by(findings.c.watch_id, findings.c["count"]))
    return [StoredFinding._make([*row, tuple(notes.split(",")) if notes else ()]) for *row, notes in rows]


def episodes_of(journal: Database, watches: Collection[int]) -> list[StoredEpisode]:
    """Each watch's episodes, in the order in which they were first found."""
    episodes: list[StoredEpisode] = []
    for _, own in groupby(findings_of(journal, watches), key=lambda finding: finding.watch):
        found: list[StoredEpisode] = []
        for _, reading in groupby(own, key=lambda finding: finding.reading):
            for finding, following in pairwise([*reading, None]):
                if finding and finding.is_alert:
                    _fold(found, StoredEpisode((finding,), following))
        episodes += found
    return episodes


def _fold(found: list[StoredEpisode], new: StoredEpisode) -> None:
    """Add an episode, or join it to the one of an earlier reading that it repeats."""
    for index, old in enumerate(found):
        if new.alert.repeats in old.numbers:
            found[index] = StoredEpisode((*old.alerts, new.alert), new.following)
            return
    found.append(new)
