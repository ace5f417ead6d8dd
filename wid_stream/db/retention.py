"""The stored state of the clock by which things are deleted."""

from typing import NamedTuple

import sqlalchemy as sql

from wid_stream.db.database import Database, put
from wid_stream.db.schema import retention


class RetentionTime(NamedTuple):
    """The time that is `believed`, a later one that the system has `claimed`, and for how long that has stood."""

    believed: float
    claimed: float
    waited: float = 0.0


def read_retention_time(journal: Database) -> RetentionTime | None:
    """As a daemon last saved it."""
    rows = journal.rows(sql.select(retention.c.believed, retention.c.claimed, retention.c.waited))
    return RetentionTime._make(rows[0]) if rows else None


def save_retention_time(journal: Database, time: RetentionTime) -> None:
    """Replace the stored state."""
    with journal.writing() as connection:
        put(connection, retention, [{"id": 1, **time._asdict()}])
