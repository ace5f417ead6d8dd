"""The store in PostgreSQL, which many machines can share."""

import secrets
import threading
from contextlib import suppress
from enum import IntEnum

import sqlalchemy as sql

from wid_stream.db.database import PATIENCE, Database
from wid_stream.errors import UserError
from wid_stream.hosts import is_loopback
from wid_stream.logins import read_secret
from wid_stream.settings import Settings

# libpq would otherwise wait for many minutes on a server that has vanished.
TIMEOUTS = {"connect_timeout": "5", "keepalives_idle": "5", "keepalives_interval": "2", "tcp_user_timeout": "15000"}


class Locks(IntEnum):
    """The first halves of our advisory locks' keys."""

    REGISTRY = 0x77696400
    JOURNAL = 0x77696401
    REBUILDING = 0x77696402
    WORKER = 0x77696403
    PARTITION = 0x77696404


def connect(settings: Settings) -> sql.Engine:
    """An engine for the setting `database`.

    Beyond this machine the server's certificate is verified, unless the address asks for another `sslmode`.
    """
    try:
        url = sql.make_url(settings.database or "").set(drivername="postgresql+psycopg")
        hosts = ",".join([url.host or "", *url.normalized_query.get("host", ())]).split(",")
        local = all(not host or host.startswith("/") or is_loopback(host) for host in hosts)
        # The name lets workers tell which connections belong to one process.
        own = {"application_name": f"wid-stream {secrets.token_hex(6)}", "client_encoding": "utf8"}
        url = url.set(query=TIMEOUTS | ({} if local else {"sslmode": "verify-full"}) | dict(url.query) | own)
        if settings.database_password_file:
            url = url.set(password=read_secret(settings.database_password_file))
        return sql.create_engine(url, connect_args={"autocommit": True}, pool_pre_ping=True, hide_parameters=True)
    except ImportError:
        raise UserError('PostgreSQL needs psycopg; in the source folder, run: pip install ".[postgres]"') from None
    except (ValueError, sql.exc.ArgumentError):
        raise UserError("the setting database must be like postgresql://USER@HOST:PORT/NAME") from None


class PostgresDatabase(Database):
    """The registry's or the journal's tables in a PostgreSQL database, which holds both."""

    begin_reading = "BEGIN ISOLATION LEVEL REPEATABLE READ"

    def __init__(self, engine: sql.Engine, part: str) -> None:
        lock = f"SELECT pg_advisory_xact_lock({Locks[part.upper()]}, 0)"
        self.begin_writing = f"BEGIN; SET LOCAL lock_timeout = '{PATIENCE}s'; {lock}"
        super().__init__(engine, part, f"the database {engine.url.database}")

    def purge_log(self, patience: float = PATIENCE) -> None:
        """Only the server can: docs/privacy.md says what it keeps, and for how long."""


class RebuildingLock(threading.local):
    """The lock on rebuilding the gallery, across machines. The thread that has it may take it again."""

    def __init__(self, engine: sql.Engine) -> None:
        self._engine = engine
        self._holders: list[sql.Connection] = []

    def acquire(self, blocking: bool = True) -> None:
        """Take the lock. Raises `TimeoutError` if another has it and `blocking` is false."""
        if self._holders:
            self._holders.append(self._holders[0])
            return
        connection = self._engine.connect()
        try:
            lock = sql.func.pg_advisory_lock if blocking else sql.func.pg_try_advisory_lock
            if connection.scalar(sql.select(lock(int(Locks.REBUILDING), 0))) is False:
                raise TimeoutError
        except BaseException:
            connection.close()
            raise
        self._holders.append(connection)

    def release(self) -> None:
        """Undo one `acquire`."""
        connection = self._holders.pop()
        if not self._holders:
            with connection, suppress(sql.exc.DBAPIError):  # a lost connection has let go already
                connection.execute(sql.select(sql.func.pg_advisory_unlock(int(Locks.REBUILDING), 0)))

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *_: object) -> None:
        self.release()
