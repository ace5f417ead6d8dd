"""The pens that a site has heard of."""

import sqlalchemy as sql

from wid_stream.db.schema import placements, sessions
from wid_stream.db.store import Store


def seen(store: Store) -> set[str]:
    """The pens with a session that the journal still remembers, and those in a seat plan."""
    written = store.journal.rows(sql.select(sessions.c.pen).distinct())
    placed = store.registry.rows(sql.select(placements.c.pen).distinct())
    return {pen for (pen,) in (*written, *placed) if pen}
