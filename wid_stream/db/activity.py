"""When each watch's ink came, and how much of it.

A sitting's evidence runs to millions of rows. So the daemon stores totals now and then, and a reader adds only the rows
that came since. Evidence is only ever appended to, and totals that are missing cost nothing but time.
"""

from collections.abc import Collection
from typing import Any

import msgspec
import sqlalchemy as sql

from wid_stream import blobs
from wid_stream.db.database import Database, put
from wid_stream.db.evidence import EvidenceKind
from wid_stream.db.schema import activities, evidence

SILENCE = 300  # seconds without ink, after which time counts as unmonitored


class Activity(msgspec.Struct):
    strokes: int = 0
    flagged: int = 0
    runs: list[tuple[float, float]] = []  # of scored ink, in order and more than `SILENCE` apart

    def add_run(self, first: float, last: float) -> None:
        joined: list[tuple[float, float]] = []
        for start, end in sorted([*self.runs, (first, last)]):
            if joined and start - joined[-1][1] <= SILENCE:
                joined[-1] = joined[-1][0], max(end, joined[-1][1])
            else:
                joined.append((start, end))
        self.runs = joined


def activity_of(journal: Database, watches: Collection[int]) -> dict[int, Activity]:
    return _read(journal, watches)[0]


def store_totals(journal: Database, watches: Collection[int]) -> None:
    found, cursors = _read(journal, watches)
    if rows := [{"watch_id": key, "cursor": at, "content": blobs.dump(found[key])} for key, at in cursors.items()]:
        with journal.writing() as connection:
            put(connection, activities, rows)


def _read(journal: Database, watches: Collection[int]) -> tuple[dict[int, Activity], dict[int, int]]:
    """Also where the evidence ends, for each watch whose stored totals are behind it."""
    own = activities.c.watch_id.in_(watches)
    since = (activities.c.watch_id == evidence.c.watch_id) & (activities.c.cursor <= evidence.c.position)
    with journal.reading() as connection:
        stored = dict(connection.execute(sql.select(activities.c.watch_id, activities.c.content).where(own)).all())
        untotalled = evidence.c.watch_id.in_(set(watches) - stored.keys())
        queries = _by_minute().select_from(activities.join(evidence, since)).where(own), _by_minute().where(untotalled)
        minutes = [row for query in queries for row in connection.execute(query).all()]
    found = {watch: blobs.load(stored[watch], Activity) if watch in stored else Activity() for watch in watches}
    cursors: dict[int, int] = {}
    for watch, counts, first, last, strokes, position in minutes:
        activity, cursors[watch] = found[watch], max(cursors.get(watch, 0), position + 1)
        activity.strokes += strokes
        if not counts:
            activity.flagged += strokes
        elif strokes:
            activity.add_run(first, last)
    return found, cursors


def _by_minute() -> sql.Select[*tuple[Any, ...]]:
    """A rest has no time here, and so is not counted. No stroke was written after it arrived, whatever its pen says."""
    written, received = evidence.c.written_at, evidence.c.received_at
    when = sql.case((evidence.c.kind == EvidenceKind.REST, None), (written < received, written), else_=received)
    figures = sql.func.min(when), sql.func.max(when), sql.func.count(when), sql.func.max(evidence.c.position)
    groups = evidence.c.watch_id, evidence.c.counts
    return sql.select(*groups, *figures).group_by(*groups, sql.cast(when / 60, sql.BigInteger))
