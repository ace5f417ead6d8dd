"""The registry or the journal, in either kind of database: brought up to date, and written a transaction at a time."""

import secrets
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import sqlalchemy as sql

from wid_stream.errors import UserError

type Connection = sql.Connection  # for code outside this package, which only hands one on
type Transaction = AbstractContextManager[Connection]

# What a database raises when it is down, busy, full or damaged. `cause_of` words one for the user.
DATABASE_ERRORS = (sql.exc.DBAPIError, sql.exc.TimeoutError, sqlite3.Error)

MIGRATIONS = Path(__file__).parent / "migrations"
PATIENCE = 30  # seconds to wait for another writer


def new_key() -> int:
    """A random key for a new row: positive, and exact as a JavaScript number."""
    return secrets.randbits(52) + 1


def cause_of(error: BaseException) -> str:
    """An error's message, cut to its first line, since PostgreSQL's further ones may quote a row."""
    return str(getattr(error, "orig", None) or error).partition("\n")[0]


class Database(ABC):
    """One part of the store, "registry" or "journal", migrated to the present schema as it is opened.

    The engine commits each statement by itself, unless `reading` or `writing` has opened a transaction.
    """

    begin_reading: str
    begin_writing: str

    def __init__(self, engine: sql.Engine, part: str, name: str) -> None:
        self.engine, self.part, self.name = engine, part, name
        try:
            self._migrate()
        except DATABASE_ERRORS as error:
            raise UserError(f"{name} cannot be opened: {cause_of(error)}") from None

    def reading(self) -> Transaction:
        """A transaction that sees one moment throughout."""
        return self._transaction(self.begin_reading)

    def writing(self) -> Transaction:
        """A transaction that may write. It waits until no other such transaction is open."""
        return self._transaction(self.begin_writing)

    def rows(self, query: sql.Select[*tuple[Any, ...]], **values: object) -> Sequence[sql.Row[*tuple[Any, ...]]]:
        """Run one query outside any transaction."""
        with self.engine.connect() as connection:
            return connection.execute(query, values).all()

    def is_damaged(self) -> bool:
        """Whether a check of the stored pages finds a fault. A server looks after its own."""
        return False

    @abstractmethod
    def purge_log(self, patience: float = PATIENCE) -> None:
        """Be rid of the copies that the database keeps of deleted rows, as far as a client can."""

    def close(self) -> None:
        """Close the pooled connections."""
        self.engine.dispose()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sql.Connection]:
        with self.engine.begin() as connection:
            connection.exec_driver_sql(begin)
            yield connection

    def _migrate(self) -> None:
        known = sorted(path.name.partition("_")[0] for path in (MIGRATIONS / self.part).glob("*.py"))
        table = f"{self.part}_version"
        with self.reading() as connection:
            versioned = sql.inspect(connection).has_table(table)
            found = connection.scalar(sql.text(f"SELECT version_num FROM {table}")) if versioned else None
        if found is not None and found not in known:
            raise UserError(f"{self.name} was written by a newer release of wid-stream; upgrade to open it")
        if found != known[-1]:
            from alembic import command, config  # slow to import, and seldom needed

            with self.writing() as connection:
                setup = config.Config(attributes={"connection": connection, "version_table": table})
                setup.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
                setup.set_main_option("path_separator", "newline")
                setup.set_main_option("version_locations", str(MIGRATIONS / self.part).replace("%", "%%"))
                command.upgrade(setup, "head")


@cache
def _insertion(dialect: str, table: sql.Table, replacing: bool) -> Any:
    insert = import_module(f"sqlalchemy.dialects.{dialect}").insert(table)
    others = [column.name for column in table.c if not column.primary_key]
    if not (replacing and others):
        return insert.on_conflict_do_nothing()
    replacements = {name: insert.excluded[name] for name in others}
    return insert.on_conflict_do_update(index_elements=table.primary_key.columns, set_=replacements)


def put(
    connection: sql.Connection, table: sql.Table, rows: Sequence[Mapping[str, Any]], replacing: bool = True
) -> None:
    """Insert whole rows. One whose key is taken replaces the old row, or else is dropped."""
    if rows:
        connection.execute(_insertion(connection.dialect.name, table, replacing), rows)


def copy_rows(source: sql.Connection, target: sql.Connection, table: sql.Table, *where: Any) -> None:
    """Copy a table's rows, but for those whose key the target has already."""
    for rows in source.execute(table.select().where(*where).execution_options(yield_per=200)).mappings().partitions():
        put(target, table, [dict(row) for row in rows], replacing=False)
