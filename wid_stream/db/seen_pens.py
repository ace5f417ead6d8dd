"""The ids of the pens that a site knows of, for noticing one that was mistyped."""

import sqlalchemy as sql

from wid_stream.db.schema import accounts, pens, sessions
from wid_stream.db.store import Store


def known_pens(store: Store) -> set[str]:
    """Those that have sent ink lately, or that have settings or an account on the broker."""
    registered = sql.select(pens.c.pen), sql.select(accounts.c.name).where(accounts.c.role == "pen")
    rows = [row for query in registered for row in store.registry.rows(query)]
    return {pen for (pen,) in [*rows, *store.journal.rows(sql.select(sessions.c.pen).distinct())]}


def writing_pens(store: Store) -> set[str]:
    """Those with a session that has neither ended nor gone idle."""
    return {pen for (pen,) in store.journal.rows(sql.select(sessions.c.pen).where(~sessions.c.resting).distinct())}
