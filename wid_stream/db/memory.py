"""A store that lives in this process's memory, and writes nothing to disk."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sql

from wid_stream.db.database import PATIENCE, Database
from wid_stream.db.store import Store, system_user


class MemoryDatabase(Database):
    """A SQLite database that several connections share, and that lasts until it is closed."""

    begin_reading = begin_writing = "BEGIN"

    def __init__(self, part: str) -> None:
        engine = sql.create_engine(
            f"sqlite:///file:{secrets.token_hex(8)}?mode=memory&cache=shared&uri=true",
            connect_args={"isolation_level": None, "check_same_thread": False},
            poolclass=sql.QueuePool,
            hide_parameters=True,
        )
        # In a shared cache SQLite does not wait for locks. So readers take none, and writers queue at ours.
        for pragma in ("foreign_keys=ON", "read_uncommitted=ON", "temp_store=MEMORY"):
            sql.event.listen(engine, "connect", lambda new, _, pragma=pragma: new.execute(f"PRAGMA {pragma}"))
        self._writer = threading.Lock()
        self._kept_open = engine.connect()
        super().__init__(engine, part, f"the {part} in memory")

    @contextmanager
    def writing(self) -> Iterator[sql.Connection]:
        with self._writer, super().writing() as connection:
            yield connection

    def purge_log(self, patience: float = PATIENCE) -> None:
        """There is no log."""

    def close(self) -> None:
        self._kept_open.close()
        super().close()


class _RebuildingLock:
    """Like the file lock that stands in its place on disk: one thread has it, and may take it again."""

    def __init__(self) -> None:
        self._lock = threading.RLock()

    def acquire(self, blocking: bool = True) -> None:
        if not self._lock.acquire(blocking):
            raise TimeoutError

    def release(self) -> None:
        self._lock.release()

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *_: object) -> None:
        self.release()


class MemoryStore(Store):
    """A store with no folder, so no daemon can serve it and it cannot be backed up."""

    def __init__(self) -> None:
        self.actor, self.shared = system_user(), None
        self.registry, self.journal = MemoryDatabase("registry"), MemoryDatabase("journal")
        self.rebuilding = _RebuildingLock()  # type: ignore[assignment]
        self._give_an_id()

    def remove_leftovers(self) -> None:
        """There is no folder."""
