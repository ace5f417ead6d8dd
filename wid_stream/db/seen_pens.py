"""The ids of the pens that a site knows of."""

import sqlalchemy as sql

from wid_stream.db.schema import accounts, pens, placements, sessions
from wid_stream.db.store import Store


def known_pens(store: Store) -> set[str]:
    """Those that have sent ink lately, or that have settings or an account on the broker."""
    registered = sql.select(pens.c.pen), sql.select(accounts.c.name).where(accounts.c.role == "pen")
    return {pen for query in registered for (pen,) in store.registry.rows(query)} | _with_a_session(store)


def placed_pens(store: Store) -> set[str]:
    """Those that a sitting or a live enrollment has had."""
    return {pen for (pen,) in store.registry.rows(sql.select(placements.c.pen).distinct()) if pen}


def writing_pens(store: Store) -> set[str]:
    """Those with a session that has neither ended nor gone idle."""
    return _with_a_session(store, ~sessions.c.resting)


def _with_a_session(store: Store, *wanted: sql.ColumnElement[bool]) -> set[str]:
    return {pen for (pen,) in store.journal.rows(sql.select(sessions.c.pen).where(*wanted).distinct())}
