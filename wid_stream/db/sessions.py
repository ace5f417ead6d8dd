"""Pens' sessions and their strokes, as the journal holds them."""

from typing import NamedTuple

import sqlalchemy as sql

from wid_stream.db.database import Database
from wid_stream.db.evidence import END
from wid_stream.db.schema import sessions, strokes
from wid_stream.engine.steps import Step
from wid_stream.wire import decode_stroke


class StoredSession(NamedTuple):
    """A session's row. `arrivals` says which of its strokes have come."""

    id: int
    pen: str
    name: str
    active_at: float
    resting: bool  # all its ink has been analysed, and its last turn is over
    holds_ink: bool
    arrivals: bytes


class StoredStroke(NamedTuple):
    """A stroke's row. Its ink is empty if it was refused, and None if it is exempt, erased or in the evidence."""

    number: int
    received_at: float
    written_at: float | None
    watch_id: int | None
    counts: bool  # false for ink that is kept but not analysed
    ink: bytes | None

    def step(self) -> Step:
        """The stroke as the engine takes it."""
        drawn = decode_stroke(self.ink).drawn if self.ink and self.counts else None
        return Step(self.number, drawn, self.written_at, self.received_at)


_SESSION = sql.select(sessions).where(sessions.c.pen == sql.bindparam("pen"), sessions.c.name == sql.bindparam("name"))
_STROKES = (
    sql.select(*(strokes.c[name] for name in StoredStroke._fields))
    .where(strokes.c.session_id == sql.bindparam("session"))
    .where(strokes.c.number >= sql.bindparam("first"), strokes.c.number < sql.bindparam("stop"))
    .order_by(strokes.c.number)
    .limit(sql.bindparam("most"))
)
_ARRIVED = _STROKES.with_only_columns(
    *list(_STROKES.selected_columns)[:-1],
    sql.case((strokes.c.watch_id.is_not(None), strokes.c.ink)),
    sql.func.coalesce(sql.func.length(strokes.c.ink), 0),
)


def find_session(journal: Database, pen: str, name: str) -> StoredSession | None:
    """The pen's session of this name, if it is remembered."""
    return next((StoredSession._make(row) for row in journal.rows(_SESSION, pen=pen, name=name)), None)


def unfinished_sessions(journal: Database) -> list[StoredSession]:
    """Every session that is not resting."""
    return [StoredSession._make(row) for row in journal.rows(sql.select(sessions).where(~sessions.c.resting))]


def read_strokes(
    journal: Database, session: int, first: int = 0, stop: int = END, most: int = END
) -> list[StoredStroke]:
    """The session's strokes from number `first` up to `stop`, in order."""
    rows = journal.rows(_STROKES, session=session, first=first, stop=min(stop, END), most=most)
    return [StoredStroke._make(row) for row in rows]


def arrived_since(journal: Database, session: int, first: int) -> list[tuple[StoredStroke, int]]:
    """The strokes from `first` on, each with the size of its ink. Only ink that is due to a watch is loaded."""
    rows = journal.rows(_ARRIVED, session=session, first=first, stop=END, most=END)
    return [(StoredStroke._make(row), size) for *row, size in rows]
