"""When each watch's ink came, and how much of it.

A sitting's evidence runs to millions of rows. So the daemon stores totals now and then, and a reader adds only the rows
that came since. Evidence is only ever appended to, and totals that are missing cost nothing but time.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import msgspec
import sqlalchemy as sql

from wid_stream import blobs
from wid_stream.db.database import Database, put
from wid_stream.db.evidence import EvidenceKind
from wid_stream.db.schema import activities, evidence

SILENCE = 300  # seconds without ink, after which time counts as unmonitored


class Activity(msgspec.Struct):
    """The totals over one watch's evidence."""

    strokes: int = 0
    flagged: int = 0
    runs: list[tuple[float, float]] = []  # of scored ink, in order and more than `SILENCE` apart
    marks: list[tuple[int, float]] = []  # the position and time of a scored stroke, about one a minute, and the last

    def time_of(self, position: int) -> float:
        """When the scored stroke at a position was written, to within a minute."""
        index = bisect_left(self.marks, position, key=lambda mark: mark[0])
        if not (around := self.marks[max(index - 1, 0) : index + 1]):
            return self.runs[-1][1] if self.runs else 0.0
        (before, since), (after, until) = around[0], around[-1]
        return since + (until - since) * (position - before) / (after - before) if before < after else until

    def add_mark(self, position: int, when: float) -> None:
        """Note a stroke's time. Positions must rise."""
        if len(self.marks) > 1 and 0 <= when - self.marks[-2][1] <= 60:
            self.marks.pop()
        self.marks.append((position, when))

    def add_run(self, first: float, last: float) -> None:
        """Note a time of writing, and join it to those near it."""
        joined: list[tuple[float, float]] = []
        for start, end in sorted([*self.runs, (first, last)]):
            if joined and start - joined[-1][1] <= SILENCE:
                joined[-1] = joined[-1][0], max(end, joined[-1][1])
            else:
                joined.append((start, end))
        self.runs = joined


def activity_of(journal: Database, watches: Collection[int]) -> dict[int, Activity]:
    """Each watch's totals, up to date."""
    return _read(journal, watches)[0]


def store_totals(journal: Database, watches: Collection[int]) -> None:
    """Bring the stored totals up to date."""
    found, cursors = _read(journal, watches)
    if rows := [{"watch_id": key, "cursor": at, "content": blobs.dump(found[key])} for key, at in cursors.items()]:
        with journal.writing() as connection:
            put(connection, activities, rows)


def _read(journal: Database, watches: Collection[int]) -> tuple[dict[int, Activity], dict[int, int]]:
    """Each watch's totals; and where the evidence ends, for each watch whose stored totals are behind it."""
    own = activities.c.watch_id.in_(watches)
    since = (activities.c.watch_id == evidence.c.watch_id) & (activities.c.cursor <= evidence.c.position)
    with journal.reading() as connection:
        stored = {}
        for watch, content in connection.execute(sql.select(activities.c.watch_id, activities.c.content).where(own)):
            with suppress(*blobs.DAMAGE):  # they are then counted again
                stored[watch] = blobs.load(content, Activity)
        own = activities.c.watch_id.in_(stored)
        untotalled = evidence.c.watch_id.in_(set(watches) - stored.keys())
        queries = _by_minute().select_from(activities.join(evidence, since)).where(own), _by_minute().where(untotalled)
        minutes = [row for query in queries for row in connection.execute(query).all()]
    found = {watch: stored.get(watch) or Activity() for watch in watches}
    cursors: dict[int, int] = {}
    marks: dict[int, list[tuple[int, float]]] = defaultdict(list)
    for watch, counts, first, last, strokes, lowest, highest in minutes:
        activity, cursors[watch] = found[watch], max(cursors.get(watch, 0), highest + 1)
        activity.strokes += strokes
        if not counts:
            activity.flagged += strokes
        elif strokes:
            activity.add_run(first, last)
            marks[watch] += [(lowest, first), (highest, last)]
    for watch, new_marks in marks.items():
        for mark in sorted(new_marks):
            found[watch].add_mark(*mark)
    return found, cursors


def _by_minute() -> sql.Select[*tuple[Any, ...]]:
    """Only a stroke has a time here, and is counted. None was written after it arrived, whatever its pen says."""
    written, received = evidence.c.written_at, evidence.c.received_at
    no_stroke = evidence.c.kind.not_in([EvidenceKind.STROKE, EvidenceKind.FLAGGED, EvidenceKind.REFUSED])
    when = sql.case((no_stroke, None), (written < received, written), else_=received)
    figures = sql.func.min(when), sql.func.max(when), sql.func.count(when)
    span = sql.func.min(evidence.c.position), sql.func.max(evidence.c.position)
    groups = evidence.c.watch_id, evidence.c.counts
    return sql.select(*groups, *figures, *span).group_by(*groups, sql.cast(when / 60, sql.BigInteger))
