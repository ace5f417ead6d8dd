"""The store in PostgreSQL, which many machines can share."""

import os
import secrets
import ssl
import threading
from contextlib import suppress
from enum import IntEnum
from pathlib import Path

import sqlalchemy as sql

from wid_stream.db.database import PATIENCE, Database, cause_of
from wid_stream.errors import UserError
from wid_stream.hosts import is_loopback
from wid_stream.logins import read_secret
from wid_stream.settings import Settings

# libpq would otherwise wait for many minutes on a server that has vanished.
TIMEOUTS = {"connect_timeout": "5", "keepalives_idle": "5", "keepalives_interval": "2", "tcp_user_timeout": "15000"}
DEFAULTS = TIMEOUTS | {"target_session_attrs": "read-write"}  # of several hosts, never a standby
READ_ONLY = "25006"  # the SQLSTATE of a write that a standby refuses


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
        from psycopg import ProgrammingError
        from psycopg.conninfo import conninfo_to_dict
    except ImportError:
        raise UserError('PostgreSQL needs psycopg; in the source folder, run: pip install ".[postgres]"') from None
    try:
        given = {name: str(value) for name, value in conninfo_to_dict(settings.database or "").items()}
    except ProgrammingError as error:
        raise UserError(
            f"the setting database must be like postgresql://USER@HOST:PORT/NAME: {cause_of(error)}"
        ) from None
    # The name lets workers tell which connections belong to one process.
    own = {"application_name": f"wid-stream {secrets.token_hex(6)}", "client_encoding": "utf8"}
    if settings.database_password_file:
        own["password"] = read_secret(settings.database_password_file)
    engine = sql.create_engine(
        sql.URL.create("postgresql+psycopg", database=given.get("dbname")),
        connect_args=DEFAULTS | tls_defaults(given) | given | own | {"autocommit": True},
        pool_pre_ping=True,
        hide_parameters=True,
    )
    sql.event.listen(engine, "handle_error", _leave_a_standby)
    return engine


def tls_defaults(given: dict[str, str]) -> dict[str, str]:
    """libpq's options for TLS that hold unless the address, whose options are `given`, says otherwise."""
    named = (given.get(name) or os.environ.get(f"PG{name.upper()}", "") for name in ("host", "hostaddr"))
    local = all(not host or host.startswith("/") or is_loopback(host) for host in ",".join(named).split(","))
    if given.get("sslmode", None if local else "verify-full") != "verify-full":
        return {}
    if "PGSSLROOTCERT" in os.environ or os.access(Path(os.environ.get("HOME", ""), ".postgresql/root.crt"), os.F_OK):
        return {"sslmode": "verify-full"}
    # libpq's own word for these, "system", finds none in psycopg's binary package, which brings its own OpenSSL.
    return {"sslmode": "verify-full", "sslrootcert": ssl.get_default_verify_paths().cafile or "system"}


def _leave_a_standby(context: sql.engine.ExceptionContext) -> None:
    """Count a server that refuses writes as lost. The worker then gives up its claims, and looks for the primary."""
    if getattr(context.original_exception, "sqlstate", None) == READ_ONLY:
        context.is_disconnect = True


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
