"""Which partitions a daemon serves. In a fleet PostgreSQL's advisory locks decide it, and nothing else does."""

import logging
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sql

from wid_stream.db.database import Database, Transaction, cause_of
from wid_stream.db.postgres import Locks
from wid_stream.errors import UserError

log = logging.getLogger(__name__)

SILENCE = 4  # seconds without a word to the database, after which a worker is taken to be frozen or cut off
GATHERING = 1.0  # seconds that a newcomer waits, so that workers who start together share from the start

_OURS = "locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
_LOCKS = sql.text(
    "SELECT classid::bigint, objid::bigint, pid, pid = pg_backend_pid() AS own, "
    "wait_event_type = 'Client' AND state_change < clock_timestamp() - :silence * interval '1 second' AS silent "
    "FROM pg_locks JOIN pg_stat_activity USING (pid) "
    f"WHERE {_OURS} AND classid IN ({Locks.WORKER}, {Locks.PARTITION}) ORDER BY backend_start, pid"
)
# Its other connections go too, since they may hold up an enrollment.
_EVICT = sql.text(
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
    "WHERE application_name = (SELECT application_name FROM pg_stat_activity WHERE pid = :pid)"
)


class ClaimsLost(UserError):
    """The worker's locks are gone. Others may be serving its partitions, so it must forget all about them."""


class ConfigMismatch(Exception):
    """This worker would judge or share out the ink differently from those that are running."""


class Claims:
    """A daemon's right to write its partitions. With SQLite, the one daemon has the one partition for good."""

    def __init__(self, journal: Database) -> None:
        self.journal, self.held, self.quota = journal, frozenset([0]), 1
        self.lost: str | None = None

    @property
    def joined(self) -> bool:
        """Whether the database has been reached."""
        return True

    def writing(self) -> Transaction:
        """A transaction on the journal that commits only while `held` is still ours."""
        return self.journal.writing()

    def review(self) -> None:
        """Renew `quota`, and add free partitions to `held` up to that. Call it a few times a second."""

    def confirm(self) -> None:
        """Raise `ClaimsLost` if the partitions are no longer ours."""

    def release(self, partition: int) -> None:
        """Give up one partition."""
        self.held -= {partition}

    def close(self) -> None:
        """Give up every partition."""
        self.held = frozenset()


class FleetClaims(Claims):
    """A worker's share of the partitions, held as locks in PostgreSQL. `terms` is what all workers must agree on.

    The connection that holds the locks is the one that writes, so a write cannot outlive them. It is never renewed:
    once it is `lost`, a worker starts over with new claims.
    """

    def __init__(self, journal: Database, partitions: int, terms: str) -> None:
        super().__init__(journal)
        self.partitions, self.held, self.quota = partitions, frozenset(), 0
        self._terms = zlib.crc32(f"{partitions} {terms}".encode()) >> 1
        self._connection: sql.Connection | None = None
        self._in_use, self._since = threading.Lock(), 0.0

    @property
    def joined(self) -> bool:
        return self._connection is not None

    @contextmanager
    def writing(self) -> Iterator[sql.Connection]:
        with self._using() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    def review(self) -> None:
        if not (self.joined or self.lost):
            self._join()
        with self._using() as connection:
            locks = connection.execute(_LOCKS, {"silence": SILENCE}).all()
            workers = [lock for lock in locks if lock.classid == Locks.WORKER]
            for worker in workers:
                if worker.silent:
                    log.warning("cutting off a worker that has been silent for %d s", SILENCE)
                    connection.execute(_EVICT, {"pid": worker.pid})
            if workers[0].objid != self._terms:
                raise ConfigMismatch(
                    "the running workers have other models, thresholds, partitions or prefix; stop them first"
                )
            peers = [worker.own for worker in workers if worker.objid == self._terms]
            self.quota = len(range(peers.index(True), self.partitions, len(peers)))
            free = set(range(self.partitions)) - {lock.objid for lock in locks if lock.classid == Locks.PARTITION}
            for partition in sorted(free) if time.monotonic() - self._since >= GATHERING else ():
                lock = sql.func.pg_try_advisory_lock(int(Locks.PARTITION), partition)
                if len(self.held) < self.quota and connection.scalar(sql.select(lock)):
                    self.held |= {partition}

    def confirm(self) -> None:
        with self._using() as connection:
            connection.execute(sql.select(1))

    def release(self, partition: int) -> None:
        with self._using() as connection:
            connection.execute(sql.select(sql.func.pg_advisory_unlock(int(Locks.PARTITION), partition)))
            super().release(partition)

    def close(self) -> None:
        with self._in_use:
            self._lose("the claims were given up")

    def _join(self) -> None:
        connection = self.journal.engine.connect()
        connection.detach()  # the locks must not go back into the pool
        with connection.begin():
            # An ack promises that the ink is on disk, whatever the server's default is.
            if connection.scalar(sql.text("SHOW synchronous_commit")) == "off":
                connection.exec_driver_sql("SET synchronous_commit = on")
            connection.execute(sql.select(sql.func.pg_advisory_lock_shared(int(Locks.WORKER), self._terms)))
        self._since, self._connection = time.monotonic(), connection

    @contextmanager
    def _using(self) -> Iterator[sql.Connection]:
        with self._in_use:
            if not (connection := self._connection):
                raise ClaimsLost(self.lost or "the database has not been reached yet")
            try:
                with connection.begin():
                    yield connection
            except sql.exc.DBAPIError as error:
                if connection.invalidated:  # SQLAlchemy would reconnect at the next use, with no locks
                    raise ClaimsLost(self._lose(cause_of(error))) from None
                raise

    def _lose(self, cause: str) -> str:
        self.lost, self.held = cause, frozenset()  # first, or another thread could join again
        connection, self._connection = self._connection, None
        if connection:
            connection.close()
        return cause
