"""A part of the store as a SQLite file in the data folder."""

import sqlite3
import time
from pathlib import Path

import sqlalchemy as sql
from filelock import FileLock

from wid_stream.db.database import PATIENCE, Database
from wid_stream.errors import UserError

PRAGMAS = ("journal_mode=WAL", "synchronous=FULL", "secure_delete=ON", "foreign_keys=ON", "temp_store=MEMORY")


class SqliteDatabase(Database):
    """The file registry.db or journal.db."""

    begin_reading = "BEGIN"
    begin_writing = "BEGIN IMMEDIATE"  # waits for the lock, where a later upgrade would fail

    def __init__(self, folder: Path, part: str) -> None:
        path = folder / f"{part}.db"
        engine = sql.create_engine(
            sql.URL.create("sqlite", database=str(path)),
            connect_args={"timeout": PATIENCE, "isolation_level": None},
            hide_parameters=True,  # or an error would put names and ink into the log
        )
        sql.event.listen(engine, "connect", _configure)
        with FileLock(folder / "open.lock", mode=0o600):  # the switch to a write-ahead log waits for nobody
            path.touch(mode=0o600)
            super().__init__(engine, part, str(path))

    def is_damaged(self) -> bool:
        with self.reading() as connection:
            return bool(connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok")

    def purge_log(self, patience: float = PATIENCE) -> None:
        """Empty the write-ahead log, which still holds the pages of whatever was deleted."""
        deadline = time.monotonic() + patience
        with self.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA busy_timeout=100")  # writers wait while this does
            try:
                while connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                    if time.monotonic() > deadline:
                        raise UserError(f"another program keeps {self.name} busy, so its log may hold deleted data")
                    time.sleep(0.05)
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout={PATIENCE * 1000}")


def _configure(connection: sqlite3.Connection, _: object) -> None:
    for pragma in PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
