"""One database: opened, brought up to date, and written one transaction at a time."""

import secrets
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from sqlalchemy.dialects import sqlite

from wid_stream.errors import UserError

MIGRATIONS = Path(__file__).parent / "migrations"
PRAGMAS = ("journal_mode=WAL", "synchronous=FULL", "secure_delete=ON", "foreign_keys=ON", "temp_store=MEMORY")
PATIENCE = 30  # seconds to wait for another writer


def new_key() -> int:
    """Positive, and exact as a JavaScript number."""
    return secrets.randbits(52) + 1


class Database:
    def __init__(self, path: Path, part: str) -> None:
        self.path, self.part = path, part
        path.touch(mode=0o600)
        self.engine = sql.create_engine(
            sql.URL.create("sqlite", database=str(path)),
            connect_args={"timeout": PATIENCE, "isolation_level": None},
            hide_parameters=True,  # or an error would put names and ink into the log
        )
        sql.event.listen(self.engine, "connect", _configure)
        try:
            self._migrate()
        except (sql.exc.DatabaseError, sqlite3.DatabaseError) as error:
            raise UserError(f"{path} cannot be opened: {getattr(error, 'orig', error)}") from None

    @contextmanager
    def reading(self) -> Iterator[sql.Connection]:
        with self.engine.begin() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sql.Connection]:
        with self.engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")  # waits for the lock, where a later upgrade would fail
            yield connection

    def rows(self, query: sql.Select[*tuple[Any, ...]]) -> Sequence[sql.Row[*tuple[Any, ...]]]:
        with self.engine.connect() as connection:
            return connection.execute(query).all()

    def purge_log(self, patience: float = PATIENCE) -> None:
        """Empty the write-ahead log, which still holds the pages of whatever was deleted."""
        deadline = time.monotonic() + patience
        with self.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA busy_timeout=100")  # writers wait while this does
            try:
                while connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                    if time.monotonic() > deadline:
                        raise UserError(f"another program keeps {self.path} busy, so its log may hold deleted data")
                    time.sleep(0.05)
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout={PATIENCE * 1000}")

    def close(self) -> None:
        self.engine.dispose()

    def _migrate(self) -> None:
        known = sorted(path.name.partition("_")[0] for path in (MIGRATIONS / self.part).glob("*.py"))
        table = f"{self.part}_version"
        with self.reading() as connection:
            versioned = sql.inspect(connection).has_table(table)
            found = connection.scalar(sql.text(f"SELECT version_num FROM {table}")) if versioned else None
        if found is not None and found not in known:
            raise UserError(f"{self.path} was written by a newer release of wid-stream; upgrade to open it")
        if found != known[-1]:
            from alembic import command, config  # slow to import, and seldom needed

            with self.writing() as connection:
                setup = config.Config(attributes={"connection": connection, "version_table": table})
                setup.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
                setup.set_main_option("path_separator", "newline")
                setup.set_main_option("version_locations", str(MIGRATIONS / self.part).replace("%", "%%"))
                command.upgrade(setup, "head")


def _configure(connection: sqlite3.Connection, _: object) -> None:
    for pragma in PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


@cache
def _insertion(table: sql.Table, replacing: bool) -> sql.Insert:
    insert, others = sqlite.insert(table), [column.name for column in table.c if not column.primary_key]
    if not (replacing and others):
        return insert.on_conflict_do_nothing()
    return insert.on_conflict_do_update(
        table.primary_key.columns, set_={name: insert.excluded[name] for name in others}
    )


def put(
    connection: sql.Connection, table: sql.Table, rows: Sequence[Mapping[str, Any]], replacing: bool = True
) -> None:
    """Insert whole rows. One whose key is taken replaces the old row, or else is dropped."""
    if rows:
        connection.execute(_insertion(table, replacing), rows)
