"""The registry and the journal, in the data folder or in PostgreSQL, and the revision that daemons follow."""

import copy
import getpass
import os
import secrets
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import sqlalchemy as sql
from filelock import FileLock, Timeout

from wid_stream.db import postgres, schema
from wid_stream.db.database import Database, cause_of, new_key
from wid_stream.db.sqlite import SqliteDatabase
from wid_stream.errors import UserError
from wid_stream.settings import Settings

OWN_FILES = (
    "settings.toml",
    "registry.db",
    "journal.db",
    "open.lock",
    "rebuild.lock",
    "embedded-password",
    "daemon.",
    "hang.",
    "reading.",
)


@dataclass(frozen=True)
class Edit:
    """One transaction on the registry, under a revision of its own."""

    connection: sql.Connection
    revision: int
    actor: str

    def record(self, action: str, writer: int | None = None, detail: str = "") -> None:
        """Add to the audit log. `detail` must hold no writer's name, since the log outlives an erasure."""
        entry = {"at": time.time(), "actor": self.actor, "action": action, "writer_id": writer, "detail": detail}
        self.connection.execute(schema.audit.insert(), entry | {"id": new_key()})


class Store:
    """A site's two databases. `actor` is who the audit log says acted: by default the user who runs the program."""

    def __init__(self, folder: Path, actor: str | None = None, shared: sql.Engine | None = None) -> None:
        self.folder, self.actor, self.shared = folder, actor or system_user(), shared
        self._opened: dict[str, Database] = {}
        if shared:
            self.registry = self._open("registry")  # first, so that a server that is down leaves no folder behind
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # A folder that others use too, such as /tmp, is not ours to close. The files are private anyway.
            if folder.stat().st_mode & 0o077 and all(path.name.startswith(OWN_FILES) for path in folder.iterdir()):
                folder.chmod(0o700)
            if not shared:
                self.registry = self._open("registry")
        except OSError as error:
            raise UserError(f"the data folder {folder} cannot be used: {error.strerror}") from None
        self._give_an_id()
        self.rebuilding = postgres.RebuildingLock(shared) if shared else FileLock(folder / "rebuild.lock", mode=0o600)

    @classmethod
    def of(cls, settings: Settings) -> "Store":
        if not settings.database:
            return cls(settings.data)
        if (settings.data / "registry.db").exists():
            raise UserError(f"{settings.data} holds a SQLite store; `wid-stream move-store` moves it into the database")
        return cls(settings.data, shared=postgres.connect(settings))

    def acting_as(self, actor: str) -> Self:
        """The same databases, with another name in the audit log."""
        view = copy.copy(self)
        view.actor = actor
        return view

    @property
    def journal(self) -> Database:
        """It is opened at first use, since most commands need only the registry."""
        if "journal" not in self._opened:
            self._opened["journal"] = self._open("journal")
        return self._opened["journal"]

    @cached_property
    def id(self) -> str:
        return str(self.registry.rows(sql.select(schema.site))[0].id)

    def revision(self) -> int:
        return int(self.registry.rows(sql.select(schema.site))[0].revision)

    @contextmanager
    def editing(self) -> Iterator[Edit]:
        with self.registry.writing() as connection:
            connection.execute(schema.site.update().values(revision=schema.site.c.revision + 1))
            yield Edit(connection, connection.execute(sql.select(schema.site.c.revision)).scalar_one(), self.actor)

    @contextmanager
    def serving(self) -> Iterator[None]:
        """Held by the one daemon that may use this folder."""
        holder = self.folder / "daemon.txt"
        try:
            lock = FileLock(self.folder / "daemon.lock", mode=0o600).acquire(blocking=False)
        except Timeout:
            raise UserError(f"a daemon already serves {self.folder}: {holder.read_text()}") from None
        with lock:
            holder.write_text(f"process {os.getpid()} on {socket.gethostname()}")
            yield

    def close(self) -> None:
        self.registry.close()
        for database in self._opened.values():
            database.close()

    def _give_an_id(self) -> None:
        if not self.registry.rows(sql.select(schema.site)):
            with self.registry.writing() as connection:
                if not connection.scalar(sql.select(schema.site)):
                    connection.execute(schema.site.insert(), {"id": secrets.token_hex(8), "revision": 0})

    def _open(self, part: str) -> Database:
        return postgres.PostgresDatabase(self.shared, part) if self.shared else SqliteDatabase(self.folder, part)


def absence(settings: Settings) -> str | None:
    """Says where there is no store, if there is none. Opening one would make one."""
    if (settings.data / "registry.db").exists():
        return None
    if settings.data.exists() and not settings.data.is_dir():
        raise UserError(f"the data folder {settings.data} cannot be used: it is a file")
    if not settings.database:
        return f"{settings.data} holds no store"
    engine = postgres.connect(settings)
    name = f"the database {engine.url.database}"
    try:
        return None if sql.inspect(engine).has_table("registry_version") else f"{name} holds no store"
    except sql.exc.DBAPIError as error:
        raise UserError(f"{name} cannot be opened: {cause_of(error)}") from None
    finally:
        engine.dispose()


def system_user() -> str:
    """The name of whoever runs the program."""
    try:
        return os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):  # a container may run under a number that has no name
        return f"user {os.getuid()}"
