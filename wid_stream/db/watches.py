"""Watches, as rows. A watch follows one writer's ink across pens: at a seat in a sitting, or in a live enrollment."""

from typing import NamedTuple

import sqlalchemy as sql

from wid_stream.db.database import Connection
from wid_stream.db.directory import PenAssignment, pen_assignments
from wid_stream.db.schema import sittings, watches, writers


class WatchOfWriter(NamedTuple):
    """One of a writer's watches. `sitting` is None for a live enrollment."""

    id: int
    sitting: str | None
    closed: bool
    held: bool


class EnrollingPen(NamedTuple):
    """A live enrollment's pen, and whose ink it records."""

    assignment: PenAssignment
    writer: int
    name: str


def watches_of(connection: Connection, writer: int) -> list[WatchOfWriter]:
    """Every watch on one writer."""
    query = sql.select(watches.c.id, sittings.c.name, sittings.c.closed_at, sittings.c.held).outerjoin(sittings)
    rows = connection.execute(query.where(watches.c.writer_id == writer))
    return [WatchOfWriter(key, name, closed_at is not None, bool(held)) for key, name, closed_at, held in rows]


def enrolling_pens(connection: Connection) -> list[EnrollingPen]:
    """Every live enrollment that is neither confirmed nor discarded."""
    enrolling = watches.c.sitting_id.is_(None)
    query = sql.select(watches.c.id, writers.c.id, writers.c.name).join(writers).where(enrolling)
    whose = {watch: (writer, name) for watch, writer, name in connection.execute(query)}
    return [EnrollingPen(each, *whose[each.watch]) for each in pen_assignments(connection, enrolling)]


def exists(connection: Connection, watch: int) -> bool:
    """Whether the watch is still there."""
    return connection.scalar(sql.select(watches.c.id).where(watches.c.id == watch)) is not None


def delete(connection: Connection, watch: int) -> None:
    """Delete a watch with its placements. Its evidence is in the journal, and must be scrubbed from there."""
    connection.execute(watches.delete().where(watches.c.id == watch))
