"""Whom a stored fit has learned from."""

from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sql

from wid_stream import blobs
from wid_stream.db.schema import fits, writers


class Basis(NamedTuple):
    headcount: int  # of the whole site, at the time
    revisions: dict[int, int]  # of each writer that it learned from


def drop_fits_of_the_departed(connection: sql.Connection) -> None:
    """A fit is an average over many writers, but at a small site that hides little.

    The other fits stay, since a new one makes every daemon project its whole gallery again.
    """
    for toolkit, stored in connection.execute(sql.select(fits.c.toolkit, fits.c.basis)).all():
        if not _all_present(connection, blobs.load(stored, Basis).revisions):
            connection.execute(fits.delete().where(fits.c.toolkit == toolkit))


def _all_present(connection: sql.Connection, keys: Collection[int]) -> bool:
    return connection.scalar(sql.select(sql.func.count()).where(writers.c.id.in_(list(keys)))) == len(keys)
