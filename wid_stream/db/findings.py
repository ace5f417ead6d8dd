"""What the watches have found, as the daemon recorded it."""

from collections.abc import Collection
from itertools import pairwise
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

    @property
    def is_alert(self) -> bool:
        """Whether it begins an episode."""
        return self.kind.startswith("other_hand")


class StoredEpisode(NamedTuple):
    """An alert, and the finding that ended its episode if there is one."""

    alert: StoredFinding
    end: StoredFinding | None

    @property
    def kind(self) -> str:
        """The alert's kind, as reports give it."""
        return "seat_swap" if self.alert.swapped_with else self.alert.kind


_COLUMNS = "watch_id", "count", "kind", "likely_id", "swapped_with", "first", "stop", "at"


def findings_of(journal: Database, watches: Collection[int]) -> list[StoredFinding]:
    """Each watch's findings, in order."""
    query = sql.select(*(findings.c[name] for name in _COLUMNS)).where(findings.c.watch_id.in_(watches))
    return [StoredFinding(*row) for row in journal.rows(query.order_by(findings.c.watch_id, findings.c["count"]))]


def episodes_of(journal: Database, watches: Collection[int]) -> list[StoredEpisode]:
    """Each watch's episodes, in order."""
    return [
        StoredEpisode(finding, following if following and following.watch == finding.watch else None)
        for finding, following in pairwise([*findings_of(journal, watches), None])
        if finding and finding.is_alert
    ]
