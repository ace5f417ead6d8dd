"""A part of the store as a SQLite file in the data folder."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sql
from filelock import FileLock, Timeout

from wid_stream.db.database import PATIENCE, Database
from wid_stream.errors import UserError

PRAGMAS = ("journal_mode=WAL", "synchronous=FULL", "secure_delete=ON", "foreign_keys=ON", "temp_store=MEMORY")


def connect(path: Path) -> sqlite3.Connection:
    """A connection to a file that exists. By default SQLite would put an empty database in a lost one's place."""
    address = f"{path.absolute().as_uri()}?mode=rw"
    return sqlite3.connect(address, uri=True, timeout=PATIENCE, isolation_level=None, check_same_thread=False)


class SqliteDatabase(Database):
    """The file registry.db or journal.db.

    Before 3.51.3, SQLite can corrupt a file if one connection checkpoints as another commits (the "WAL-reset bug" of
    sqlite.org/wal.html). Its own locks allow that, so every write and checkpoint also takes a lock file.
    """

    begin_reading = "BEGIN"
    begin_writing = "BEGIN IMMEDIATE"  # waits for the lock, where a later upgrade would fail

    def __init__(self, path: Path) -> None:
        self._path, self._opened_as = path, path.stat().st_ino
        self._lock = FileLock(path.with_suffix(".lock"), mode=0o600)
        engine = sql.create_engine(
            "sqlite://",
            creator=self._connect,
            poolclass=sql.QueuePool,
            hide_parameters=True,  # or an error would put names and ink into the log
        )
        sql.event.listen(engine, "connect", _configure)
        super().__init__(engine, path.stem, str(path))

    @contextmanager
    def writing(self) -> Iterator[sql.Connection]:
        # SQLite's automatic checkpoint is a part of the commit, so the lock covers that too.
        with self._alone(PATIENCE), super().writing() as connection:
            yield connection

    def is_damaged(self) -> bool:
        with self.reading() as connection:
            return bool(connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok")

    def purge_log(self, patience: float = PATIENCE) -> None:
        """Empty the write-ahead log, which still holds the pages of whatever was deleted."""
        deadline = time.monotonic() + patience
        with self.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA busy_timeout=100")  # writers wait while this does
            try:
                while not self._checkpoint(connection):
                    if time.monotonic() > deadline:
                        raise UserError(f"another program keeps {self.name} busy, so its log may hold deleted data")
                    time.sleep(0.05)
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout={PATIENCE * 1000}")

    def _connect(self) -> sqlite3.Connection:
        self._require_same_file()
        return connect(self._path)

    def _require_same_file(self) -> None:
        """An open file takes writes even after it was deleted, and they are then lost with the process."""
        if not self._path.exists() or self._path.stat().st_ino != self._opened_as:
            raise sqlite3.OperationalError(f"{self._path} was deleted or replaced while it was in use")

    def _checkpoint(self, connection: sql.Connection) -> bool:
        try:
            with self._alone(0.1):
                return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
        except _Busy:
            return False

    @contextmanager
    def _alone(self, patience: float) -> Iterator[None]:
        self._require_same_file()
        try:
            held = self._lock.acquire(patience, poll_interval=0.005)
        except Timeout:
            raise _Busy(f"another program keeps {self.name} locked") from None
        with held:
            yield


class _Busy(sqlite3.OperationalError):
    """The lock file was not to be had in time."""


def _configure(connection: sqlite3.Connection, _: object) -> None:
    for pragma in PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
