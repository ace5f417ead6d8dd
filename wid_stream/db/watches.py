"""Watches, as rows. A watch follows one writer's ink across pens: at a seat in a sitting, or in a live enrollment."""

from typing import NamedTuple

import sqlalchemy as sql

from wid_stream.db.database import Connection
from wid_stream.db.directory import PenAssignment, pen_assignments
from wid_stream.db.schema import hall_seats, placements, sittings, watches, writers


class WatchOfWriter(NamedTuple):
    """One of a writer's watches. `sitting` is None for a live enrollment."""

    id: int
    sitting: str | None
    closed: bool
    held: bool


class EnrollingPen(NamedTuple):
    """A live enrollment's latest pen, whose ink it records, and the hall that it is part of, if any."""

    assignment: PenAssignment
    writer: int
    name: str
    hall: int | None


def watches_of(connection: Connection, writer: int) -> list[WatchOfWriter]:
    """Every watch on one writer."""
    query = sql.select(watches.c.id, sittings.c.name, sittings.c.closed_at, sittings.c.held).outerjoin(sittings)
    rows = connection.execute(query.where(watches.c.writer_id == writer))
    return [WatchOfWriter(key, name, closed_at is not None, bool(held)) for key, name, closed_at, held in rows]


def enrolling_pens(connection: Connection, pen: str | None = None) -> list[EnrollingPen]:
    """Every live enrollment that is neither confirmed nor discarded, or only the one on `pen`."""
    wanted: list[sql.ColumnElement[bool]] = [watches.c.sitting_id.is_(None)]
    if pen is not None:
        ever_on_pen = sql.select(placements.c.watch_id).where(placements.c.pen == pen).correlate(None)
        wanted.append(watches.c.id.in_(ever_on_pen))
    query = sql.select(watches.c.id, writers.c.id, writers.c.name, hall_seats.c.hall_id).select_from(watches)
    query = query.join(writers).outerjoin(hall_seats, hall_seats.c.watch_id == watches.c.id).where(*wanted)
    latest = {each.watch: each for each in pen_assignments(connection, *wanted)}
    found = [EnrollingPen(latest[watch], *whose) for watch, *whose in connection.execute(query) if watch in latest]
    return [each for each in found if pen in (None, each.assignment.pen)]


def exists(connection: Connection, watch: int) -> bool:
    """Whether the watch is still there."""
    return connection.scalar(sql.select(watches.c.id).where(watches.c.id == watch)) is not None


def delete(connection: Connection, watch: int) -> None:
    """Delete a watch with its placements. Its evidence is in the journal, and must be scrubbed from there."""
    connection.execute(watches.delete().where(watches.c.id == watch))
