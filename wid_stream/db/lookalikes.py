"""Pairs of writers whose hands could not be told apart when one of them was last checked."""

import sqlalchemy as sql

from wid_stream.db.database import Connection
from wid_stream.db.schema import lookalikes, writers


def pairs(connection: Connection) -> dict[int, int]:
    """For each writer who has one, the other writer who would be named for their ink."""
    return dict(connection.execute(sql.select(lookalikes.c.writer_id, lookalikes.c.other_id)).all())


def replace(connection: Connection, writer: int, other: int | None) -> None:
    """Store what a check has found. Either writer may have been erased since it began."""
    connection.execute(lookalikes.delete().where(lookalikes.c.writer_id == writer))
    if len(connection.scalars(sql.select(writers.c.id).where(writers.c.id.in_([writer, other or writer]))).all()) == 2:
        connection.execute(lookalikes.insert(), {"writer_id": writer, "other_id": other})
