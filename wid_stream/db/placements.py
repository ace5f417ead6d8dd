"""Gives a watch its pen. A pen is in one person's hands at a time."""

import time
from collections.abc import Collection
from math import inf

import sqlalchemy as sql

from wid_stream.db.database import new_key
from wid_stream.db.directory import pen_assignments
from wid_stream.db.schema import placements, watches
from wid_stream.db.store import Edit
from wid_stream.errors import UserError
from wid_stream.wire import topic_id


def new_watch(edit: Edit, sitting: int | None, writer: int) -> int:
    """Begin a watch on a writer: for a seat in a sitting or, with no sitting, for a live enrollment."""
    key = new_key()
    edit.connection.execute(watches.insert(), {"id": key, "sitting_id": sitting, "writer_id": writer})
    return key


def place(edit: Edit, watch: int, pen: str, seat: str = "", exempt: bool = False) -> None:
    """Give a watch its pen and seat from now on. An empty pen means none."""
    last = edit.connection.scalar(sql.select(sql.func.max(placements.c.since)).where(placements.c.watch_id == watch))
    since = max(time.time(), (last or 0) + 1e-5)  # the latest must come last, though the clock has been set back
    row = {"id": new_key(), "watch_id": watch, "since": since, "seat": seat, "exempt": exempt}
    edit.connection.execute(placements.insert(), row | {"pen": pen and topic_id(pen), "actor": edit.actor})


def pens_in_use(connection: sql.Connection) -> set[str]:
    """The pens that an open sitting or a live enrollment has now."""
    return {each.pen for each in pen_assignments(connection) if each.until == inf}


def require_free(connection: sql.Connection, pens: Collection[str]) -> None:
    """Refuse pens that are in use."""
    if taken := sorted(pens_in_use(connection) & set(pens)):
        raise UserError(f"in use in an open sitting or a live enrollment: the pen {', '.join(taken)}")
