"""Moves a SQLite store into PostgreSQL: every table, open sessions included."""

from contextlib import closing

import sqlalchemy as sql

from wid_stream.db import postgres, schema
from wid_stream.db.database import copy_rows
from wid_stream.db.store import Store, has_files
from wid_stream.errors import UserError
from wid_stream.settings import Settings


def move_to_postgres(settings: Settings) -> int:
    """Copy the store, and return the number of rows. Then the files are deleted, since no erasure would reach them."""
    folder = settings.data
    if not settings.database:
        raise UserError("first set `database` to the PostgreSQL database that the store should move to")
    if not has_files(folder):
        raise UserError(f"{folder} holds no SQLite store")
    with (
        closing(Store(folder)) as source,
        source.serving(),
        closing(Store(folder, shared=postgres.connect(settings))) as target,
    ):
        with (
            source.registry.writing() as registry,
            source.journal.writing() as journal,
            target.registry.writing() as new,
        ):
            if new.scalar(sql.select(schema.site.c.revision)) or _count(new, schema.sessions):
                raise UserError(f"{target.registry.name} holds a store already; name an empty one")
            new.execute(schema.site.delete())
            moved = _copy_tables(registry, new, schema.registry) + _copy_tables(journal, new, schema.journal)
        for path in (*folder.glob("registry.db*"), *folder.glob("journal.db*")):
            path.unlink()
    return moved


def _copy_tables(old: sql.Connection, new: sql.Connection, part: sql.MetaData) -> int:
    for table in part.sorted_tables:
        copy_rows(old, new, table)
        if _count(new, table) != _count(old, table):
            raise UserError(f"the table {table.name} did not arrive whole, so nothing was moved")
    return sum(_count(new, table) for table in part.sorted_tables)


def _count(connection: sql.Connection, table: sql.Table) -> int:
    return connection.execute(sql.select(sql.func.count()).select_from(table)).scalar_one()
